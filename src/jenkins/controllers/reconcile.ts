import { condition, observed } from '../../kube/conditions.ts';
import { type Controller, type ControllerStatus, controllers } from '../kinds/controller.ts';
import { isOver } from '../kinds/release.ts';
import { announce } from './announce.ts';
import { advanceBundle } from './bundle/advance.ts';
import { mustReload } from './bundle/offer.ts';
import { bundlePending, bundleValid, holds, progressing } from './conditions.ts';
import { converge, prune } from './converge.ts';
import { desire } from './desire.ts';
import { type Health, starting } from './health.ts';
import { observe, type Seen } from './observe.ts';
import { advanceRelease } from './release/advance.ts';
import { resume } from './release/drain.ts';
import { isStale, settle } from './settle.ts';
import type { World } from './world.ts';

const isReleasing = ({ release }: ControllerStatus): boolean => !!release && !isOver(release);

/**
 * One pass: look, carry out what the saved status says, decide, and save. Nothing disruptive is done in the pass that
 * decides it, so a crash at any point leaves an intent that the next process finishes.
 */
export async function reconcile(world: World, controller: Controller): Promise<Date> {
  const looked = await observe(world, controller);
  const obstacle = await converge(world, looked);
  const seen = { ...looked, health: obstacle ?? looked.health };

  const { status: reviewed, trouble } = await advanceBundle(
    world,
    seen,
    controller.status ?? {},
    isReleasing(controller.status ?? {}),
  );
  const { ref, resolved, blocked } = await desire(world, seen, reviewed);
  const current = reviewed.applied === controller.status?.applied;
  const wanted = { ...reviewed, desired: ref ?? reviewed.desired, due: undefined };
  // What was seen is out of date once another blueprint is applied. Saving that brings the next pass.
  const released = current ? await advanceRelease(world, seen, wanted) : wanted;
  const { status, held } =
    ref && !blocked
      ? await settle(world, seen, released, ref, isReleasing(released))
      : { status: released, held: undefined };

  const retiredPod = isStale(world, seen, status) ? seen.pod?.metadata.uid : status.retiredPod;
  const leaving = seen.pod !== undefined && seen.pod.metadata.uid === retiredPod;
  const health = healthAfter(seen, status, leaving, blocked);
  const verified =
    health.phase === 'Connected' &&
    seen.jenkins &&
    !mustReload(seen) &&
    status.applied?.digest === controller.status?.applied?.digest;
  const saved = await world.client.updateStatus(controllers, controller, {
    ...status,
    ...observed(controller, [
      condition('Ready', health.phase === 'Connected' || health.phase === 'Stopped', health.reason, health.message),
      resolved,
      holds('UpgradeBlocked', blocked),
      holds('UpgradePending', held),
      progressing(status),
      bundleValid(status, trouble),
      bundlePending(status.bundle?.available),
    ]),
    phase: health.phase,
    jenkinsVersion: seen.jenkins?.report.version ?? status.jenkinsVersion,
    lastGood: verified ? status.applied : status.lastGood,
    retiredPod: seen.pod && !leaving ? undefined : retiredPod,
  });

  announce(world.runtime.activity, controller, saved);
  if (seen.jenkins && !leaving) await resume(world, seen.jenkins);
  if (!isReleasing(status)) await prune(world, saved);
  return new Date(Date.now() + 1000 * secondsToNextLook(seen, status, !!(obstacle ?? trouble ?? blocked)));
}

function healthAfter(
  { controller, health }: Seen,
  status: ControllerStatus,
  leaving: boolean,
  blocked?: Omit<Health, 'phase'>,
): Health {
  if (health.phase === 'Stopped') return health;
  if (!status.applied) return { ...(blocked ?? health), phase: 'Pending' };
  return leaving || !controller.status?.applied ? starting(`${controller.metadata.name}-0`) : health;
}

/** Pods are watched. Jenkins can only be asked: often while something is under way, then ever more rarely. */
function secondsToNextLook(seen: Seen, { release, bundle }: ControllerStatus, hindered: boolean): number {
  const polling = release?.state === 'Draining' || bundle?.available?.state === 'Reloading' || mustReload(seen);
  const changes = [release?.since, bundle?.available?.since, seen.pod?.metadata.creationTimestamp];
  const latest = Math.max(
    ...[...changes, seen.controller.metadata.creationTimestamp].map((time) => Date.parse(time ?? '0')),
  );
  const calm = (seen.now.getTime() - latest) / 1000;
  const pace = (share: number, least: number, most: number) => Math.min(Math.max(calm * share, least), most);
  if (polling) return pace(0.05, 0.25, 5);
  const unanswered = !seen.jenkins && seen.health.phase !== 'Stopped';
  if (hindered || unanswered) return pace(0.2, 2, 15);
  return pace(0.5, 2, 300) * (0.75 + Math.random() / 2);
}
