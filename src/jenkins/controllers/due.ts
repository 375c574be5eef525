import type { Why } from '../../rollout/target.ts';
import type { BlueprintRef, Due } from '../kinds/release.ts';
import { isOlder } from '../plugins/version.ts';
import { HALTS, haltKey } from './halts.ts';

export interface Standing {
  desired: BlueprintRef;
  applied: BlueprintRef;
  failed?: BlueprintRef;
  abandonedMove?: string;
  policy: 'auto' | 'manual';
  /** The halts ConfigMap's data. */
  halts: Record<string, string>;
  /** Jenkins is not up, so there is no build to protect and no release to verify. */
  down: boolean;
}

const RELEASE = 'Release it with a BroodOperation';

/** What may roll without a person, and why the rest may not. */
export function dueOf(standing: Standing): { due?: Due; held?: Why } {
  const { desired, applied, failed } = standing;
  const moved = desired.selection !== applied.selection;
  const differs = desired.revision !== applied.revision;
  const held = differs ? revisionHeld(standing, moved) : undefined;
  const taken = differs && !held;

  const causes: Due['causes'] = [];
  if (taken && !moved) causes.push('Advance');
  if ((taken && moved) || desired.edits !== applied.edits) causes.push('Edit');
  if (desired.settings !== applied.settings) causes.push('Settings');
  if (causes.length === 0) return { held };

  // A release carries all the edits and settings, so one that may not go out stops the rest.
  const failedBefore = (part: 'edits' | 'settings') =>
    desired[part] !== applied[part] && desired[part] === failed?.[part];
  if (failedBefore('edits') || failedBefore('settings')) {
    return { held: { reason: 'ReleaseFailed', message: `This change failed before. Correct it. Or: ${RELEASE}.` } };
  }
  const stop = causes.map((cause) => halted(standing, cause)).find(Boolean) ?? (held ? undefined : downgrade(standing));
  if (stop) return { held: stop };
  return { due: { revision: taken ? desired.revision : applied.revision, causes }, held };
}

function revisionHeld(standing: Standing, moved: boolean): Why | undefined {
  const { desired, failed, policy, down } = standing;
  const offer = `Jenkins ${desired.core} (revision ${desired.revision})`;
  if (failed?.revision === desired.revision && failed.selection === desired.selection) {
    return {
      reason: 'ReleaseFailed',
      message: `The release of ${offer} did not succeed here. ${RELEASE} to try again.`,
    };
  }
  if (moved && standing.abandonedMove === desired.selection) {
    const message = `An operation began a move to ${offer} and did not finish it. ${RELEASE}, or set spec.version back.`;
    return { reason: 'MoveAbandoned', message };
  }
  const stop = downgrade(standing) ?? (moved ? undefined : halted(standing, 'Advance'));
  if (stop || moved) return stop;
  if (policy === 'manual' && !desired.imageOverride) {
    return { reason: 'ManualPolicy', message: `${offer} is held, since upgradePolicy is manual. ${RELEASE}.` };
  }
  const message = `${offer} waits until this controller is Connected, or until it is reprovisioned.`;
  return down ? { reason: 'NotConnected', message } : undefined;
}

function downgrade({ desired, applied }: Standing): Why | undefined {
  if (!isOlder(desired.core, applied.core)) return undefined;
  const message = `Jenkins ${desired.core} is older than ${applied.core}. ${RELEASE} that sets allowDowngrade.`;
  return { reason: 'Downgrade', message };
}

function halted({ desired, halts }: Standing, cause: Due['causes'][number]): Why | undefined {
  const key = haltKey(cause, desired);
  if (!Object.hasOwn(halts, key)) return undefined;
  const message = `This change stopped at ${halts[key]}. ${RELEASE}, or remove the key ${key} from ConfigMap ${HALTS}.`;
  return { reason: 'Halted', message };
}
