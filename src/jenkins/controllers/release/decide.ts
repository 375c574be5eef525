import type { Why } from '../../../rollout/target.ts';
import { someOf } from '../../../text/words.ts';
import type { Controller } from '../../kinds/controller.ts';
import { type Claim, hasMoved } from '../../kinds/release.ts';
import { type Health, START_MS } from '../health.ts';

export const DRAIN_SECONDS = 900;
/** A StatefulSet makes its pod within moments, unless something refuses it. */
const POD_MS = 5 * 60_000;

export interface Situation {
  claim: Claim;
  spec: Controller['spec'];
  health: Health;
  /** Why the claim no longer stands, if it does not. */
  withdrawn?: string;
  /** The owner has changed the pod's part of the spec since the release was accepted. */
  edited: boolean;
  hasPod: boolean;
  /** Jenkins answered just now. */
  answers: boolean;
  /** It has yet to load the configuration that is meant for it. */
  reloading: boolean;
  /** The builds that keep it from restarting, once it has been asked. */
  builds?: string[];
  now: Date;
}

export type Step =
  | { do: 'wait' }
  | { do: 'accept' }
  | { do: 'drain' }
  | { do: 'replacePod' }
  | { do: 'undo'; because: Why }
  | { do: 'finish'; as: 'Succeeded' | 'Failed' | 'Skipped'; because: Why };

const WAIT: Step = { do: 'wait' };
const finish = (as: 'Succeeded' | 'Failed' | 'Skipped', reason: string, message: string): Step => ({
  do: 'finish',
  as,
  because: { reason, message },
});

export function nextStep(situation: Situation): Step {
  const { claim, health } = situation;
  switch (claim.state) {
    case 'Claimed':
    case 'Draining':
      return beforeRestart(situation);
    case 'Replacing':
      return verify(situation);
    case 'Relapsed':
      return undo({ reason: 'Relapsed', message: `It did not stay healthy. ${health.message}` }, health);
    case 'RollingBack':
      return verifyRollback(situation);
    default:
      return WAIT;
  }
}

const elapsed = ({ claim, now }: Situation): number => now.getTime() - Date.parse(claim.since ?? now.toISOString());
const overdue = ({ claim, now }: Situation): boolean => now.getTime() >= Date.parse(claim.deadline);

function beforeRestart(situation: Situation): Step {
  const { claim, spec, health, withdrawn, answers, reloading, builds } = situation;
  if (withdrawn) return finish('Skipped', 'Withdrawn', withdrawn);
  if (health.phase === 'Stopped') return finish('Skipped', 'NotConnected', 'The controller is stopped.');
  const moved = claim.version === undefined || hasMoved(spec, claim.version);
  if (claim.state === 'Claimed') {
    if (overdue(situation)) return finish('Failed', 'DeadlineExceeded', 'The release did not begin by its deadline.');
    return moved && !reloading ? { do: 'accept' } : WAIT;
  }

  if (!moved) return finish('Skipped', 'ProfileChanged', 'Somebody changed its version again during the drain.');
  if (situation.edited && !overdue(situation)) return { do: 'accept' };
  const { timeoutSeconds = DRAIN_SECONDS, onTimeout } = spec.drain ?? {};
  const outOfTime = overdue(situation) || elapsed(situation) >= timeoutSeconds * 1000;
  if (!answers) {
    if (claim.verb === 'reprovision' && health.phase !== 'Connected' && !overdue(situation))
      return { do: 'replacePod' };
    return outOfTime ? finish('Skipped', 'NotConnected', `Jenkins could not be drained. ${health.message}`) : WAIT;
  }
  if (!builds) return { do: 'drain' };
  if (builds.length > 0 && !outOfTime) return WAIT;
  if (builds.length > 0 && (onTimeout !== 'Proceed' || overdue(situation))) {
    return finish('Skipped', 'Busy', `Builds were still running at the deadline: ${listed(builds)}.`);
  }
  if (overdue(situation)) return finish('Failed', 'DeadlineExceeded', 'The drain did not end by the deadline.');
  return { do: 'replacePod' };
}

function verify(situation: Situation): Step {
  const { health, hasPod, answers, reloading } = situation;
  if (health.phase === 'Connected' && answers && !reloading) return finish('Succeeded', 'Released', health.message);
  if (health.phase === 'Stopped') return finish('Skipped', 'NotConnected', 'The controller was stopped.');
  if (health.phase === 'Failed' || health.reason === 'Refused') return { do: 'undo', because: health };
  if (!overdue(situation) && (hasPod || elapsed(situation) < POD_MS)) return WAIT;
  return undo({ reason: 'DeadlineExceeded', message: `Jenkins did not come up in time. ${health.message}` }, health);
}

/** A Jenkins that rejects the credentials may be perfectly well, and cannot be drained, so it is left running. */
function undo(because: Why, { reason, message }: Health): Step {
  return reason === 'CredentialsRejected' ? finish('Failed', reason, message) : { do: 'undo', because };
}

function verifyRollback(situation: Situation): Step {
  const { claim, health, answers } = situation;
  const { reason = 'Failed', message } = claim;
  if (health.phase === 'Connected' && answers) {
    return finish('Failed', reason, `Rolled back to Jenkins ${claim.from?.core}. ${message}`);
  }
  if (health.phase !== 'Failed' && health.phase !== 'Stopped' && elapsed(situation) < START_MS) return WAIT;
  return finish('Failed', 'RollbackFailed', `${message} The rollback did not come up either. ${health.message}`);
}

export const listed = (builds: string[]): string => someOf(builds, 3);
