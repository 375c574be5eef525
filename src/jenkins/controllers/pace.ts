import { conditionOf } from '../../kube/conditions.ts';
import type { Controller } from '../kinds/controller.ts';
import { mustReload } from './bundle/offer.ts';
import type { Seen } from './observe.ts';

/** Pods are watched. Jenkins can only be asked: often while something is under way, then ever more rarely. */
export function nextLook(seen: Seen, controller: Controller): Date {
  const { release, bundle, phase } = controller.status ?? {};
  const changes = [release?.since, bundle?.available?.since, seen.pod?.metadata.creationTimestamp];
  const times = [...changes, controller.metadata.creationTimestamp].flatMap((time) => (time ? Date.parse(time) : []));
  const calmMs = seen.now.getTime() - Math.max(...times);
  const after = (share: number, leastMs: number, mostMs: number) =>
    new Date(Date.now() + Math.min(Math.max(calmMs * share, leastMs), mostMs) * (1 - Math.random() / 4));

  if (release?.state === 'Draining' || bundle?.available?.state === 'Reloading' || mustReload(seen)) {
    return after(0.05, 250, 5000);
  }
  const hindered =
    conditionOf(controller, 'UpgradeBlocked') || conditionOf(controller, 'BundleValid')?.status === 'False';
  const well = phase === 'Stopped' || (phase === 'Connected' && seen.jenkins);
  if (hindered || !well) return after(0.2, 2000, 15_000);
  return after(calmMs < 60_000 ? 2 : 10, 10_000, 600_000);
}
