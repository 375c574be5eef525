import type { Recorder } from '../../history/recorder.ts';
import type { LateClaims } from '../../kube/late-claims.ts';
import type { Runtime } from '../../kube/runtime.ts';
import type { Fleet } from '../fleet.ts';
import type { Controller } from '../kinds/controller.ts';
import { startDefaults } from './automatic/defaults.ts';
import { startAutomatic } from './automatic/reconcile.ts';
import { startDispatch } from './dispatch.ts';
import { measureOperations } from './metrics.ts';
import { startOperations } from './reconcile.ts';
import { wireTriggers } from './triggers.ts';

export function startBrood(
  runtime: Runtime,
  fleet: Fleet,
  lateClaims: LateClaims<Controller>,
  history: Recorder,
): void {
  const queues = [startDispatch(runtime, fleet, lateClaims), startOperations(runtime, fleet, history)];
  const wake = (operation: string): void => {
    for (const queue of queues) queue.add(operation);
  };
  wireTriggers(fleet, wake, startAutomatic(runtime, fleet, history, startDefaults(runtime, fleet)));
  measureOperations(runtime.metrics, fleet);
}
