import { conditionOf } from '../../kube/conditions.ts';
import type { Candidate } from '../kinds/candidate.ts';
import type { Profile } from '../kinds/profile.ts';
import { isOlder } from '../plugins/version.ts';
import { isLine, isOnLine } from '../profiles/inputs.ts';

/** Written in the same swap as a promotion, with the candidate's UID: proof that the swap happened. */
export const PROMOTED_ANNOTATION = 'instar.dev/promoted-candidate';

export type Step =
  | { do: 'wait' }
  | { do: 'markPromoted' }
  | { do: 'supersede'; message: string }
  | { do: 'stall'; phase: 'Pending' | 'Failed'; reason: string; message: string }
  | { do: 'assess'; profile: Profile };

/** What becomes of an open candidate, as far as its profile and its siblings decide it. */
export function nextStep(candidate: Candidate, profile: Profile | undefined, siblings: readonly Candidate[]): Step {
  const { profileRef, resolveVersion, approval } = candidate.spec;
  const fail = (reason: string, message: string): Step => ({ do: 'stall', phase: 'Failed', reason, message });
  if (!profile)
    return fail('ProfileMissing', `There is no profile ${profileRef}. Create it, or correct spec.profileRef.`);
  const { core, revision, observedGeneration } = profile.status ?? {};
  if (observedGeneration !== profile.metadata.generation) return { do: 'wait' };

  const swapped = profile.metadata.annotations?.[PROMOTED_ANNOTATION] === candidate.metadata.uid;
  // A restore from backup drops the status, and leaves the approval.
  const reviewed = candidate.status?.revision ?? approval?.revision;
  if (swapped || (core === resolveVersion && revision === reviewed)) return { do: 'markPromoted' };

  const { version } = profile.spec;
  if (!isLine(profile))
    return fail('NotALine', `${profileRef} is exactly ${version}. Only a profile of an LTS line can move.`);
  if (!isOnLine(resolveVersion, profile)) {
    return fail(
      'NotOnLine',
      `${resolveVersion} is not a patch of the line ${version}. For another line, run "instar profile new".`,
    );
  }
  // Siblings are seen to oldest first, so one without a status has come while this one was open.
  const newer = siblings.find(
    ({ spec, status }) =>
      !status && isOnLine(spec.resolveVersion, profile) && isOlder(resolveVersion, spec.resolveVersion),
  );
  if (newer) return { do: 'supersede', message: `${newer.metadata.name} offers a newer core.` };

  if (core && isOnLine(core, profile) && !isOlder(core, resolveVersion)) {
    const message = `${profileRef} is on ${core} already.`;
    const wasViable = candidate.status && conditionOf(candidate, 'Resolved')?.reason !== 'NotNewer';
    return wasViable ? { do: 'supersede', message } : fail('NotNewer', `${message} Name a newer patch.`);
  }
  const ready = conditionOf(profile, 'Ready');
  if (ready?.status === 'True') return { do: 'assess', profile };
  return {
    do: 'stall',
    phase: 'Pending',
    reason: 'ProfileNotReady',
    message: `${profileRef} is not Ready. ${ready?.message}`,
  };
}
