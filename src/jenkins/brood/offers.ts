import type { FixedRevision, OperationSpec } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Profile } from '../kinds/profile.ts';
import { type Match, matchProfile } from '../profiles/match.ts';
import { revisionDigest } from '../profiles/revision.ts';

type Selection = Pick<Controller['spec'], 'version' | 'profileRef'>;

export interface Offer {
  match: Match;
  /** Absent when the match is unresolved, or its profile has no revision yet. */
  revision?: FixedRevision;
}

export const meansBaseline = (version: string | undefined): boolean => version === '' || version === 'lts';

/** What the controller's spec says once the action has moved it. With a profileRef, "lts" would not be the baseline. */
export function selectionAfter({ spec }: Controller, action?: OperationSpec['action']): Selection {
  const moveTo = action?.upgrade?.targetVersion;
  return { version: moveTo ?? spec.version, profileRef: meansBaseline(moveTo) ? undefined : spec.profileRef };
}

export function needsMove(controller: Controller, action: OperationSpec['action']): boolean {
  const { version = '', profileRef } = selectionAfter(controller, action);
  return version !== (controller.spec.version ?? '') || profileRef !== controller.spec.profileRef;
}

export function offerOf(selection: Selection, profiles: readonly Profile[]): Offer {
  const match = matchProfile(selection, profiles);
  if (match.is === 'unresolved') return { match };
  if (match.is === 'baseline') {
    return { match, revision: { digest: revisionDigest(match.revision), core: match.revision.core } };
  }
  const { metadata, status: { revision: digest, core } = {} } = match.profile;
  return { match, revision: digest && core ? { digest, core, profile: metadata.name } : undefined };
}
