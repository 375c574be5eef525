import { inLanes } from '../../kube/lanes.ts';
import { clip, keyOf, type Ref } from '../../kube/objects.ts';
import type { Foreseen } from '../blueprints/gates.ts';
import type { BundlePins } from '../bundles/pins.ts';
import type { Fleet } from '../fleet.ts';
import type { Preflight } from '../kinds/candidate.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Profile } from '../kinds/profile.ts';
import { pinConflicts } from '../plugins/pins.ts';
import type { Release } from '../plugins/release.ts';
import { matchProfile } from '../profiles/match.ts';

type Finding = Preflight['findings'][number];
type ReadPins = (bundle: Ref, user: Controller) => Promise<BundlePins | undefined>;

const MAX_FINDINGS = 100;
const MAX_CONFLICTS = 10;

export function controllersOn(
  name: string,
  controllers: readonly Controller[],
  profiles: readonly Profile[],
): Controller[] {
  return controllers.filter(({ spec }) => {
    const match = matchProfile(spec, profiles);
    return match.is === 'profile' && match.profile.metadata.name === name;
  });
}

/** For the operator, which holds each bundle's checksum and each blueprint: an applied version is not read again. */
export function pinsIn(fleet: Fleet): ReadPins {
  return async (bundle, user) => {
    const running = (await fleet.blueprints.get(user, user.status?.applied))?.bundle;
    const isApplied = running && running.checksum === (await fleet.bundleChecksums(bundle));
    return isApplied ? { readable: true, pins: running.plugins } : fleet.bundlePins(bundle);
  };
}

/** Checks each controller's bundle, as its ConfigMap has it now, against a closure, and asks what would block it. */
export async function preflight(
  controllers: readonly Controller[],
  closure: readonly Release[],
  readPins: ReadPins,
  foresee?: (controller: Controller) => Promise<Foreseen>,
): Promise<Preflight> {
  async function check(controller: Controller): Promise<Finding> {
    const { namespace = '', name } = controller.metadata;
    const why = controller.status?.applied && (await foresee?.(controller))?.blocked;
    const bundle = controller.spec.bundleRef?.name;
    const finding = { namespace, name, bundle, blocked: why && clip(why.message, 500), conflicts: [] };
    if (!bundle) return finding;
    const read = await readPins({ namespace, name: bundle }, controller);
    if (read?.readable) return { ...finding, conflicts: pinConflicts(read.pins, closure).slice(0, MAX_CONFLICTS) };
    return { ...finding, unreadable: clip(read?.reason ?? `There is no ConfigMap ${bundle}.`, 500) };
  }

  const sorted = controllers.toSorted((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  const all = await inLanes(sorted, check);
  const findings = all.filter(({ blocked, unreadable, conflicts }) => blocked || unreadable || conflicts.length > 0);
  return {
    checked: controllers.length,
    conflicting: findings.filter(({ conflicts }) => conflicts.length > 0).length,
    unreadable: findings.filter(({ unreadable }) => unreadable).length,
    blocked: findings.filter(({ blocked }) => blocked).length || undefined,
    flagged: findings.length || undefined,
    findings: findings.sort((a, b) => Number(!a.blocked) - Number(!b.blocked)).slice(0, MAX_FINDINGS),
  };
}
