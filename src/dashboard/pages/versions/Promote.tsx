import { Action } from '../../components/Action.tsx';
import { Warnings } from '../../components/Notice.tsx';
import { call } from '../../state/api.ts';
import { useMe } from '../../state/me.ts';
import { Consequence } from './Consequence.tsx';
import type { Candidate, Policy } from './candidate.ts';
import { Risks } from './Risks.tsx';

export function Promote({ candidate, policy }: { candidate: Candidate; policy?: Policy }) {
  const { metadata, spec, status, warnings } = candidate;
  async function promote(): Promise<string> {
    const after = await call('promote', { name: metadata.name, revision: status?.revision });
    return after.status?.phase === 'Promoted'
      ? `${spec.profileRef} now offers Jenkins ${spec.resolveVersion}.`
      : `${metadata.name} is approved, and waits for the operator.`;
  }
  return (
    <Action
      label="Promote"
      look="primary"
      allowed={useMe().can.promote}
      barred={
        status?.phase !== 'Ready' ? 'Only a Ready candidate can be promoted.' : !policy && 'The policy is not known.'
      }
      title={`Promote ${spec.profileRef} to Jenkins ${spec.resolveVersion}?`}
      run={promote}
    >
      <Consequence candidate={candidate} policy={policy} />
      <Risks candidate={candidate} />
      <Warnings of={warnings} />
    </Action>
  );
}
