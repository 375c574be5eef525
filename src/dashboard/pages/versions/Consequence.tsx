import { Notice } from '../../components/Notice.tsx';
import { useQuery } from '../../state/query.ts';
import { count } from '../../words.ts';
import type { Candidate, Policy } from './candidate.ts';

/** Follows the policy while the dialog is open, since someone else may turn the dial. */
export function Consequence({ candidate, policy }: { candidate: Candidate; policy?: Policy }) {
  const current = useQuery('getPolicy', {}).data?.upgradePolicy ?? policy;
  const { connected, total } = candidate.controllers;
  const whom = `${count(connected, 'controller')} on line ${candidate.line}`;
  const rest = total > connected && ` The profile also has ${count(total - connected, 'controller')} not connected.`;
  return current === 'manual' ? (
    <Notice tone="accent" title={`This holds ${whom}`}>
      The policy is manual, so each shows UpgradePending and keeps what it runs until it is released.{rest}
    </Notice>
  ) : (
    <Notice tone="warn" title={`This rolls ${whom}`}>
      The policy is auto, so each passes the version-roll gate and restarts, with no further approval.{rest}
    </Notice>
  );
}
