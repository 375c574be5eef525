import { Agent, type Dispatcher } from 'undici';
import {
  type ConfigMap,
  type Pod,
  pods,
  type StatefulSet,
  services,
  statefulSets,
  volumeClaims,
} from '../../kube/builtin.ts';
import type { Cache } from '../../kube/cache.ts';
import type { Client } from '../../kube/client.ts';
import type { LateClaims } from '../../kube/late-claims.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { volumeInUse, volumeNameOf } from '../blueprints/blueprint.ts';
import type { BuildSources } from '../blueprints/build.ts';
import type { NoticesFor } from '../exposure/feed.ts';
import type { Fleet } from '../fleet.ts';
import type { Controller } from '../kinds/controller.ts';
import { CONTROLLER_LABEL, MANAGED_BY_LABEL } from '../workload/layout.ts';
import { Answers } from './answers.ts';

/** All that the Controller reconciler reads and writes through. */
export interface ControllerDeps extends BuildSources {
  runtime: Runtime;
  client: Client;
  fleet: Fleet;
  pods: Cache<Pod>;
  statefulSets: Cache<StatefulSet>;
  services: Cache<KubeObject>;
  volumes: Cache<KubeObject>;
  configMapsOwnedBy(uid: string): ConfigMap[];
  /** By the PersistentVolumeClaim's namespace/name. */
  controllersOnVolume(key: string): Controller[];
  /** Those that Instar has made, by the Controller's namespace/name. */
  volumesOf(key: string): KubeObject[];
  /** Where pods get their plugins while there is no UpdateCenter. */
  downloadURL: string;
  jenkinsPool: Dispatcher;
  answers: Answers;
  lateClaims: LateClaims<Controller>;
  noticesFor: NoticesFor;
  /** Awaits Jenkins, upstream or the parser without holding up other controllers. */
  offWorker<T>(answer: Promise<T>): Promise<T>;
}

export function watchWorkloads(
  runtime: Runtime,
  fleet: Fleet,
): Omit<
  ControllerDeps,
  'noticesFor' | 'offWorker' | 'parse' | 'resolve' | 'source' | 'upstreamURL' | 'downloadURL' | 'lateClaims'
> {
  const labels = { [MANAGED_BY_LABEL]: 'instar' };
  const volumes = runtime.watch<KubeObject>(volumeClaims, { labels, metadataOnly: true });
  return {
    runtime,
    client: runtime.client,
    fleet,
    pods: runtime.watch(pods, { labels, project: slimPod }),
    statefulSets: runtime.watch(statefulSets, { labels, project: slimSet }),
    services: runtime.watch<KubeObject>(services, { labels, metadataOnly: true }),
    volumes,
    volumesOf: volumes.index(({ metadata }) => [`${metadata.namespace}/${metadata.labels?.[CONTROLLER_LABEL]}`]),
    configMapsOwnedBy: fleet.configMaps.metadata.index((each) => [ownerOf(each)]),
    controllersOnVolume: fleet.controllers.index((each) => [
      `${each.metadata.namespace}/${volumeInUse(each.status, volumeNameOf(each))}`,
    ]),
    // Without the maximum, a server's Keep-Alive header would keep thousands of idle connections in memory.
    jenkinsPool: new Agent({ keepAliveTimeout: 2000, keepAliveMaxTimeout: 2000 }),
    answers: new Answers(),
  };
}

/** Its own pod, also one that is retired or terminating. */
export function podOf(deps: ControllerDeps, { metadata }: Controller): Pod | undefined {
  const set = deps.statefulSets.get(metadata);
  const pod = deps.pods.get({ ...metadata, name: `${metadata.name}-0` });
  return set && pod && ownerOf(set) === metadata.uid && ownerOf(pod) === set.metadata.uid ? pod : undefined;
}

const ownerOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller)?.uid;

function slimPod({ metadata, status = {} }: Pod): Pod {
  const slim = (containers: typeof status.containerStatuses) =>
    containers?.map(({ name, ready, restartCount, state, lastState }) => ({
      ...{ name, ready, restartCount, state, lastState },
      image: '',
      imageID: '',
    }));
  return {
    metadata,
    status: {
      phase: status.phase,
      message: status.message,
      podIP: status.podIP,
      conditions: status.conditions?.filter(({ type }) => type === 'Ready' || type === 'PodScheduled'),
      initContainerStatuses: slim(status.initContainerStatuses),
      containerStatuses: slim(status.containerStatuses),
    },
  };
}

function slimSet({ metadata, spec, status }: StatefulSet): StatefulSet {
  const volumes = spec?.template.spec?.volumes?.filter((volume) => volume.persistentVolumeClaim);
  const template = { spec: { containers: [], volumes } };
  return { metadata, spec: { replicas: spec?.replicas, selector: {}, template }, status };
}
