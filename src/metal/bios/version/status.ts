import { type Condition, condition, observed } from '../../../kube/conditions.ts';
import type { Runtime } from '../../../kube/runtime.ts';
import { type BiosState, type BiosStatus, type BiosVersion, biosVersions } from '../../kinds/bios-version.ts';
import { OPERATION_ANNOTATION } from '../../kinds/marks.ts';

export interface Verdict {
  state: BiosState;
  reason: string;
  message: string;
}

/** The status fields that a verdict sets, after the conditions of any steps. */
export function judged(version: BiosVersion, { state, reason, message }: Verdict, steps: Condition[] = []): BiosStatus {
  const retry = ` To try again: kubectl annotate biosversion ${version.metadata.name} ${OPERATION_ANNOTATION}=retry`;
  const ready = condition('Ready', state === 'Completed', reason, state === 'Failed' ? message + retry : message);
  return { ...observed(version, [...steps, ready]), state };
}

/** What an earlier failure did to the server. Neither an edit nor a retry undoes that. */
export const aftermath = ({ status }: BiosVersion): BiosStatus => ({
  leftDown: status?.leftDown,
  earlierPower: status?.earlierPower,
});

export const upToDate = (version: string): Verdict => ({
  state: 'Completed',
  reason: 'UpToDate',
  message: `The BIOS is ${version} already.`,
});

export function announce({ activity }: Runtime, version: BiosVersion, { state, message }: Verdict): void {
  void activity.record(biosVersions, version, {
    type: state === 'Failed' ? 'bios.server.failed' : 'bios.server.completed',
    message: `${version.spec.serverRef.name}: ${message}`,
    warning: state === 'Failed',
  });
}
