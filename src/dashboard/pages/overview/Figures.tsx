import type { Output } from '../../../api/contract/routes.ts';
import { Link } from '../../components/Link.tsx';
import { count, number } from '../../words.ts';

export function Figures({ overview }: { overview: Output<'overview'> }) {
  const { controllers, phases, versions, advisories, unassessed, waiting } = overview;
  const waits = waiting.reduce((sum, group) => sum + group.count, 0);
  const accepted = advisories.filter((advisory) => advisory.accepted).length;
  const caveats = [
    accepted > 0 && `${number(accepted)} more accepted`,
    unassessed > 0 && `${count(unassessed, 'controller')} not assessed`,
  ];
  const figures = [
    {
      label: 'Controllers',
      value: controllers,
      note: `${number(phases.Connected ?? 0)} connected`,
      to: '/controllers',
    },
    {
      label: 'Jenkins versions',
      value: new Set(versions.map(({ core }) => core)).size,
      note: versions[0] ? `the newest is ${versions[0].core}` : 'none runs yet',
      to: '#running',
    },
    {
      label: 'Open advisories',
      value: advisories.length - accepted,
      note: caveats.filter(Boolean).join(', ') || 'on what runs now',
      to: accepted > 0 ? '/advisories?show=Unaccepted' : '/advisories',
      tone: 'bad',
    },
    {
      label: 'Waiting for a person',
      value: waits,
      note: 'approvals, releases and failures',
      to: '#waiting',
      tone: 'warn',
    },
  ];
  return (
    <div className="figures">
      {figures.map(({ label, value, note, to, tone = '' }) => (
        <Link key={label} className={`card figure ${value > 0 ? tone : ''}`} to={to}>
          <span className="muted">{label}</span>
          <b>{number(value)}</b>
          <small>{note}</small>
        </Link>
      ))}
    </div>
  );
}
