import type { FixedRevision, OperationSpec } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Profile } from '../kinds/profile.ts';
import { hasMoved, meansBaseline } from '../kinds/release.ts';
import { type Match, matchProfile } from '../profiles/match.ts';
import { revisionDigest } from '../profiles/revision.ts';

type Selection = Pick<Controller['spec'], 'version' | 'profileRef'>;

export interface Offer {
  match: Match;
  /** Absent when the match is unresolved, or its profile has no revision yet. */
  revision?: FixedRevision;
}

/** What the controller's spec says once the action has moved it. */
export function selectionAfter({ spec }: Controller, action?: OperationSpec['action']): Selection {
  const moveTo = action?.upgrade?.targetVersion;
  return { version: moveTo ?? spec.version, profileRef: meansBaseline(moveTo) ? undefined : spec.profileRef };
}

export function needsMove({ spec }: Controller, { upgrade }: OperationSpec['action']): boolean {
  return upgrade?.targetVersion !== undefined && !hasMoved(spec, upgrade.targetVersion);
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
