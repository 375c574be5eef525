import type { Reader } from '../../kube/config-maps.ts';
import { inLanes } from '../../kube/lanes.ts';
import { clip, keyOf } from '../../kube/objects.ts';
import type { BundlePins } from '../bundles/pins.ts';
import type { Preflight } from '../kinds/candidate.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Profile } from '../kinds/profile.ts';
import { pinConflicts } from '../plugins/pins.ts';
import type { Release } from '../plugins/release.ts';
import { matchProfile } from '../profiles/match.ts';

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

/** Checks each controller's bundle, as its ConfigMap has it now, against a closure. */
export async function preflight(
  controllers: readonly Controller[],
  closure: readonly Release[],
  readPins: Reader<BundlePins>,
): Promise<Preflight> {
  const findings: Preflight['findings'] = [];
  const sorted = controllers.toSorted((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  const lists = await inLanes(sorted, async ({ metadata: { namespace = '', name }, spec }) => {
    const bundle = spec.bundleRef?.name;
    return bundle ? [{ namespace, name, bundle, read: await readPins({ namespace, name: bundle }) }] : [];
  });
  for (const { namespace, name, bundle, read } of lists.flat()) {
    if (read?.readable) {
      const conflicts = pinConflicts(read.pins, closure).slice(0, MAX_CONFLICTS);
      if (conflicts.length > 0) findings.push({ namespace, name, bundle, conflicts });
    } else {
      const unreadable = clip(read?.reason ?? `There is no ConfigMap ${bundle}.`, 500);
      findings.push({ namespace, name, bundle, conflicts: [], unreadable });
    }
  }
  const unreadable = findings.filter((finding) => finding.unreadable !== undefined).length;
  return {
    checked: controllers.length,
    conflicting: findings.length - unreadable,
    unreadable,
    findings: findings.slice(0, MAX_FINDINGS),
  };
}
