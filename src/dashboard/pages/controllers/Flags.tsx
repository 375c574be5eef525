import type { Output } from '../../../api/contract/routes.ts';
import { Chip } from '../../components/Chip.tsx';
import { toneOf } from '../../components/tones.ts';
import { count, spaced } from '../../words.ts';

export type Summary = Output<'listControllers'>['items'][number];

export function Flags({ of: { release, hold, bundle, advisories = 0 } }: { of: Summary }) {
  return (
    <div className="row">
      {release && <Chip tone="busy">{spaced(release.state)}</Chip>}
      {hold && (
        <Chip tone={hold.is === 'blocked' ? 'bad' : 'warn'} title={hold.message}>
          {hold.is === 'blocked' ? 'Blocked' : 'Pending release'}
        </Chip>
      )}
      {bundle && (
        <Chip tone={toneOf(bundle.state)} title={`Version ${bundle.version}`}>
          Bundle {bundle.state.toLowerCase()}
        </Chip>
      )}
      {advisories > 0 && <Chip tone="bad">{count(advisories, 'advisory', 'advisories')}</Chip>}
    </div>
  );
}
