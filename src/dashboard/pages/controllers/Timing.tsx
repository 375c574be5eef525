import type { BundleStatus } from '../../../jenkins/kinds/bundle.ts';
import { Card } from '../../components/Card.tsx';
import { Chip } from '../../components/Chip.tsx';

type Settings = NonNullable<BundleStatus['timing']>;

const labels: Record<keyof Settings, string> = {
  enabled: 'Update timing',
  automaticReload: 'Reload automatically',
  automaticRestart: 'Restart automatically',
  skipNewVersions: 'Skip new versions',
  reloadAlwaysOnRestart: 'Apply the newest at every start',
  rejectWarnings: 'Reject versions with warnings',
};

export function Timing({ timing }: { timing: Settings }) {
  return (
    <Card title="Bundle timing">
      <ul className="padded stack tight">
        {Object.entries(labels).map(([setting, label]) => (
          <li key={setting} className="row apart" title={setting}>
            {label}
            {timing[setting as keyof Settings] ? <Chip tone="accent">On</Chip> : <Chip>Off</Chip>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
