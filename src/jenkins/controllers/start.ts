import { explainFailures } from '../../kube/failing.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/objects.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { Turns } from '../../kube/turns.ts';
import { startAdvisoryFeed } from '../exposure/feed.ts';
import type { Fleet } from '../fleet.ts';
import { controllers, isReleasing } from '../kinds/controller.ts';
import { resolve } from '../plugins/resolve.ts';
import type { PluginSource } from '../upstream/source.ts';
import { type ControllerDeps, watchWorkloads } from './deps.ts';
import { reconcile } from './reconcile.ts';
import { pollSecrets } from './secrets.ts';
import { wireTriggers } from './triggers.ts';

const WORKERS = 32;
/** Each may hold the history of every plugin that there is. */
const RESOLUTIONS_AT_ONCE = 2;

/** What a pass on the Controller with this key works with. */
export type DepsFor = (key: string, offWorker: ControllerDeps['offWorker']) => ControllerDeps;

export function startControllers(
  runtime: Runtime,
  fleet: Fleet,
  source: PluginSource,
  given: Pick<ControllerDeps, 'upstreamURL' | 'downloadURL' | 'lateClaims'>,
): DepsFor {
  const shared = watchWorkloads(runtime, fleet);
  const resolutions = new Turns(RESOLUTIONS_AT_ONCE);

  const depsFor: DepsFor = (key, offWorker) => {
    const { namespace = '' } = refOf(key);
    return {
      ...shared,
      ...given,
      offWorker,
      noticesFor,
      fleet: { ...fleet, bundles: (ref) => offWorker(fleet.bundles(ref)) },
      source: { catalog: (core) => offWorker(source.catalog(core)) },
      parse: (name, ...args) => offWorker(fleet.parseFor(namespace)(name, ...args)),
      resolve: (...args) => offWorker(resolutions.run(namespace, () => resolve(...args))),
    };
  };

  async function pass(key: string): Promise<Date | undefined> {
    const controller = fleet.controllers.get(key);
    if (!controller || controller.metadata.deletionTimestamp) return undefined;
    const deps = depsFor(key, (answer) => queue.offWorker(key, answer));
    return reconcile(deps, controller);
  }

  const explained = explainFailures(runtime.client, controllers, (key) => fleet.controllers.get(key), pass);
  const queue = runtime.queue('controller', explained, WORKERS);
  const add = ({ metadata }: KubeObject) => queue.add(keyOf(metadata));
  const noticesFor = startAdvisoryFeed(runtime, fleet, source, add);
  // A new leader has the whole fleet to look at, and begins where work was left.
  queue.first = (key) => {
    const { metadata, status } = fleet.controllers.get(key) ?? {};
    return isReleasing(status) || status?.observedGeneration !== metadata?.generation;
  };
  wireTriggers(shared, queue);
  pollSecrets(shared, add);
  return depsFor;
}
