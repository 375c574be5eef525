import type { Output } from '../../../api/contract/routes.ts';
import { Action } from '../../components/Action.tsx';
import { Chip } from '../../components/Chip.tsx';
import { Warnings } from '../../components/Notice.tsx';
import { call } from '../../state/api.ts';
import { useMe } from '../../state/me.ts';

const consequences = {
  auto: 'Every upgrade that is held now rolls out, and so does each later promotion.',
  manual: 'After a promotion, controllers keep what they run until someone releases them.',
};

export function PolicyDial({ policy: { upgradePolicy, warnings } }: { policy: Output<'getPolicy'> }) {
  const other = upgradePolicy === 'auto' ? 'manual' : 'auto';
  return (
    <>
      <Chip tone="accent">Policy: {upgradePolicy}</Chip>
      <Action
        label={`Switch to ${other}`}
        allowed={useMe().can.setPolicy}
        title={`Switch the upgrade policy to ${other}?`}
        run={() => call('setPolicy', { upgradePolicy: other }).then(() => `The upgrade policy is ${other}.`)}
      >
        <p>{consequences[other]}</p>
        <Warnings of={warnings} />
      </Action>
    </>
  );
}
