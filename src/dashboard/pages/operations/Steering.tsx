import type { Output } from '../../../api/contract/routes.ts';
import { Action } from '../../components/Action.tsx';
import { call } from '../../state/api.ts';
import { spaced } from '../../words.ts';

const actions = {
  suspend: ['suspended', 'No further controller starts. Those in progress finish.'],
  resume: ['resumed', 'The controllers that are left start again, within its budget.'],
  cancel: ['canceled', 'It ends for good. A pod that is being replaced is seen through, and nothing is rolled back.'],
};

interface Props {
  operation: Output<'getOperation'>;
  of: { namespace: string; name: string };
}

export function Steering({ operation: { spec, can }, of }: Props) {
  return ([spec.suspend ? 'resume' : 'suspend', 'cancel'] as const).map((action) => {
    const [done, consequence] = actions[action];
    return (
      <Action
        key={action === 'cancel' ? action : 'pause'}
        label={spaced(action)}
        verb={`${spaced(action)} operation`}
        look={action === 'cancel' ? 'danger' : undefined}
        allowed={can.steer}
        title={`${spaced(action)} ${of.name}?`}
        run={() => call('steerOperation', { ...of, action }).then(() => `${of.name} is ${done}.`)}
      >
        <p>{consequence}</p>
      </Action>
    );
  });
}
