import { networkPolicies, pods } from '../../kube/builtin.ts';
import type { Cache } from '../../kube/cache.ts';
import { type KubeObject, keyOf, same } from '../../kube/objects.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { matches } from '../../kube/selector.ts';
import { isBarred } from '../../kube/transport.ts';
import type { ControllerDeps } from '../controllers/deps.ts';
import type { DepsFor } from '../controllers/start.ts';
import type { Fleet } from '../fleet.ts';
import { type Controller, controllers } from '../kinds/controller.ts';
import { hasVerdict, type Rehearsal, rehearsalUnderWay } from '../kinds/rehearsal.ts';
import { act, blueprintRefOf } from './act.ts';
import { decide, ending, type Observed } from './decide.ts';
import { inconclusive } from './ending.ts';
import { MANAGED, REHEARSAL_LABEL } from './layout.ts';

const WORKERS = 8;
/** The live pod and the namespace's other policies are not watched. */
const POLL_MS = 3000;

function controllerKeyOf({ metadata: { namespace, labels } }: KubeObject): string | undefined {
  const name = labels?.[REHEARSAL_LABEL];
  return name && matches({ matchLabels: MANAGED }, labels) ? keyOf({ namespace, name }) : undefined;
}

/** Carries out the claims to rehearse, and removes whatever is left of any other copy. */
export function startRehearsals(runtime: Runtime, fleet: Fleet, depsFor: DepsFor): void {
  const caches = {
    pods: runtime.watch(pods, { labels: MANAGED }),
    files: fleet.configMaps.metadata,
    policies: runtime.watch<KubeObject>(networkPolicies, { labels: MANAGED, metadataOnly: true }),
  };
  const byController = <T extends KubeObject>(cache: Cache<T>) => cache.index((each) => [controllerKeyOf(each)]);
  const of = {
    pods: byController(caches.pods),
    files: byController(caches.files),
    policies: byController(caches.policies),
  };

  async function pass(key: string): Promise<Date | undefined> {
    const found = fleet.controllers.get(key);
    const controller = found?.metadata.deletionTimestamp ? undefined : found;
    const deps = depsFor(key, (answer) => queue.offWorker(key, answer));
    const copies = { pods: of.pods(key), files: of.files(key), policies: of.policies(key) };
    const rehearsal = rehearsalUnderWay(controller?.status);
    const takeStep = async (): Promise<Rehearsal | undefined> => {
      const step = decide(await observe(deps, controller, copies), runtime.now());
      return step && act(deps, step);
    };
    const next = await takeStep().catch((error) => {
      if (!rehearsal || rehearsal.state === 'Clearing' || !isBarred(error)) throw error;
      return ending(rehearsal, inconclusive('Refused', `Kubernetes refuses the copy: ${error.message}`), runtime.now());
    });
    if (controller && rehearsal && next) await save(runtime, fleet, controller, next);
    return rehearsal && new Date(runtime.now().getTime() + POLL_MS);
  }

  const queue = runtime.queue('rehearsal', pass, WORKERS);
  for (const cache of Object.values(caches)) {
    cache.onChange((object: KubeObject) => {
      const key = controllerKeyOf(object);
      if (key) queue.add(key);
    });
  }
  fleet.controllers.onChange(({ metadata, status }) => {
    if (rehearsalUnderWay(status)) queue.add(keyOf(metadata));
  });
  const claimedBy = fleet.controllers.index(({ status }) => [rehearsalUnderWay(status)?.operation]);
  fleet.operations.onChangeOf(
    ({ metadata, status }) => [metadata.generation, status?.finishedAt],
    (operation) => {
      for (const { metadata } of claimedBy(keyOf(operation.metadata))) queue.add(keyOf(metadata));
    },
  );
}

async function observe(
  { client, fleet, lateClaims }: ControllerDeps,
  controller: Controller | undefined,
  copies: Observed['copies'],
): Promise<Observed> {
  const rehearsal = rehearsalUnderWay(controller?.status);
  if (!controller || !rehearsal || rehearsal.state === 'Clearing') return { controller, copies, policies: [] };
  const { namespace, name } = controller.metadata;
  return {
    controller,
    copies,
    operation: fleet.operations.get(rehearsal.operation),
    claimCameLate: lateClaims.has(controller, rehearsal.operationUID),
    livePod: await client.get(pods, { namespace, name: `${name}-0` }),
    policies: await client.list(networkPolicies, { namespace }),
    blueprint: await fleet.blueprints.get(controller, blueprintRefOf(controller, rehearsal)),
  };
}

async function save(runtime: Runtime, fleet: Fleet, seen: Controller, next: Rehearsal): Promise<void> {
  // A comparison takes a while, and is not thrown away for a write to the rest of the status.
  const controller = fleet.controllers.get(seen.metadata);
  const { rehearsals = [] } = controller?.status ?? {};
  if (controller?.metadata.uid !== seen.metadata.uid || !same(rehearsals, seen.status?.rehearsals)) return;
  await runtime.client.updateStatus(controllers, controller, {
    ...controller.status,
    rehearsals: [...rehearsals.slice(0, -1), next],
  });
  if (next.state !== 'Done' || !next.outcome || !hasVerdict(next)) return;
  void runtime.activity.record(controllers, controller, {
    type: 'controller.rehearsal.finished',
    message: `The rehearsal of ${next.operation}: ${next.outcome.result}. ${next.outcome.message}`,
    warning: next.outcome.result !== 'Passed',
  });
}
