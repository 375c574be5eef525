import type { Why } from '../../../rollout/target.ts';
import { type ControllerStatus, isReleasing } from '../../kinds/controller.ts';
import type { Seen } from '../observe.ts';
import type { World } from '../world.ts';
import { conclude } from './conclude.ts';
import { mustReload } from './offer.ts';
import { reload } from './reload.ts';
import { review } from './review.ts';

export interface BundleOutcome {
  status: ControllerStatus;
  /** What keeps the source from being checked, or the applied version from being put back. */
  trouble?: Why;
}

/** One step for the bundle: see through what is under way, or else look at the source and decide. */
export async function advanceBundle(world: World, seen: Seen): Promise<BundleOutcome> {
  const { applied, health } = seen;
  const { status = {} } = seen.controller;
  if (!applied || !status.applied) return { status };
  const concluded = await conclude(world, seen, status);
  if (concluded) return { status: concluded };
  if (status.bundle?.available?.state === 'Reloading') return { status };

  let trouble: Why | undefined;
  if (mustReload(seen)) {
    const restored = await reload(world, seen, status.applied, applied);
    if (!restored || restored.ok) return { status };
    const message = `The applied version could not be put back. ${restored.reason} Push another, or restart Jenkins.`;
    trouble = { reason: 'RestoreFailed', message };
  }
  // While Jenkins starts, it is not known which version it is reading.
  const steady = ['Connected', 'Failed', 'Stopped'].includes(health.phase) || !status.lastGood;
  if (isReleasing(status) || !steady) return { status, trouble };
  return { trouble, ...(await review(world, seen, status, { blueprint: applied, ref: status.applied })) };
}
