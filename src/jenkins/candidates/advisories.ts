import { candidates, isOpen } from '../kinds/candidate.ts';
import type { Profile } from '../kinds/profile.ts';
import { exposures, isSameAdvisory } from '../plugins/advisories.ts';
import { isOlderCore } from '../plugins/core.ts';
import { type Context, startingPointOf } from './assess.ts';
import { changesOf } from './closure.ts';

/** The advisories that are open today on a profile's revision, and on those before it. */
export async function advisoriesOf({ fleet, source }: Context, { status = {} }: Profile): Promise<Profile['status']> {
  const { advisories } = await source.catalog(status.core ?? '');
  const openOn = async (digest = '') => {
    const revision = await fleet.revisions.get(digest);
    return revision && exposures(revision, advisories);
  };
  const history = await Promise.all(
    status.history?.map(async (entry) => ({ ...entry, advisories: await openOn(entry.revision) })) ?? [],
  );
  return {
    // What is known of a fix stands until that is worked out again.
    advisories: (await openOn(status.revision))?.map(
      (open) => status.advisories?.find((known) => isSameAdvisory(known, open)) ?? open,
    ),
    history: status.history && history,
  };
}

/** A candidate's closure stands still, but new advisories come out against it. */
export async function refreshChanges({ runtime, fleet, source }: Context, profile: Profile): Promise<void> {
  const startingPoint = await startingPointOf(profile, fleet);
  const own = fleet.candidates.list().filter((each) => each.spec.profileRef === profile.metadata.name && isOpen(each));
  for (const candidate of own) {
    const { spec, status } = candidate;
    const next = await fleet.revisions.get(status?.revision ?? '');
    // One that was built on another revision is about to be built again, or closed.
    if (!startingPoint || !next || status?.basis !== startingPoint.basisFor(spec.updates, next.core)) continue;
    if (isOlderCore(next.core, startingPoint.current.core)) continue;
    const changes = await changesOf(spec.updates, next, { ...startingPoint, catalog: await source.catalog(next.core) });
    await runtime.client.updateStatus(candidates, candidate, { ...status, changes: { ...status.changes, ...changes } });
  }
}
