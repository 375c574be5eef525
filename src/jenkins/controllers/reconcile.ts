import { condition, observed } from '../../kube/conditions.ts';
import type { Why } from '../../rollout/target.ts';
import { type Controller, type ControllerStatus, controllers, isReleasing } from '../kinds/controller.ts';
import { announce } from './announce.ts';
import { advanceBundle } from './bundle/advance.ts';
import { mustReload } from './bundle/offer.ts';
import { bundlePending, bundleValid, holds, progressing } from './conditions.ts';
import { converge, prune } from './converge.ts';
import { desire } from './desire.ts';
import { type Health, isReady, starting } from './health.ts';
import { observe, type Seen } from './observe.ts';
import { nextLook } from './pace.ts';
import { advanceRelease } from './release/advance.ts';
import { resume } from './release/drain.ts';
import { isStale, settle } from './settle.ts';
import type { World } from './world.ts';

/**
 * One pass: look, carry out what the saved status says, decide, and save. Nothing disruptive is done in the pass that
 * decides it, so a crash at any point leaves an intent that the next process finishes.
 */
export async function reconcile(world: World, controller: Controller): Promise<Date> {
  const looked = await observe(world, controller);
  const seen = { ...looked, health: (await converge(world, looked)) ?? looked.health };
  const status = await nextStatus(world, seen);
  const saved = await world.client.updateStatus(controllers, controller, status);

  announce(world.runtime.activity, controller, saved);
  if (seen.jenkins && !status.retiredPod) await resume(world, seen.jenkins);
  if (!isReleasing(status)) await prune(world, saved);
  return nextLook(seen, saved);
}

async function nextStatus(world: World, seen: Seen): Promise<ControllerStatus> {
  const { controller, jenkins, pod } = seen;
  const stillApplied = ({ applied }: ControllerStatus) => applied?.digest === controller.status?.applied?.digest;

  let { status, trouble } = await advanceBundle(world, seen);
  const { ref, resolved, blocked } = await desire(world, seen, status);
  status = { ...status, desired: ref ?? status.desired, due: undefined };
  // What was seen is out of date once another blueprint is applied. Saving that brings the next pass.
  if (stillApplied(status)) status = await advanceRelease(world, seen, status);
  let held: Why | undefined;
  if (ref && !blocked) ({ status, held } = await settle(world, seen, status, ref));

  const retiring = pod !== undefined && (pod.metadata.uid === status.retiredPod || isStale(world, seen, status));
  const health = healthAfter(seen, status, retiring, blocked);
  const verified = health.phase === 'Connected' && jenkins && !mustReload(seen) && stillApplied(status);
  return {
    ...status,
    ...observed(controller, [
      condition('Ready', health.phase === 'Connected' || health.phase === 'Stopped', health.reason, health.message),
      resolved,
      holds('UpgradeBlocked', blocked),
      holds('UpgradePending', held),
      progressing(status),
      bundleValid(status, trouble),
      bundlePending(status.bundle?.available, controller.metadata),
    ]),
    phase: health.phase,
    jenkinsVersion: jenkins?.report.version ?? status.jenkinsVersion,
    lastGood: verified ? status.applied : status.lastGood,
    // It is forgotten once its successor is ready, which is a write anyway.
    retiredPod: retiring ? pod.metadata.uid : pod && isReady(pod) ? undefined : status.retiredPod,
  };
}

function healthAfter({ controller, health }: Seen, status: ControllerStatus, retiring: boolean, blocked?: Why): Health {
  if (health.phase === 'Stopped') return health;
  if (!status.applied) return { ...(blocked ?? health), phase: 'Pending' };
  return retiring || !controller.status?.applied ? starting(`${controller.metadata.name}-0`) : health;
}
