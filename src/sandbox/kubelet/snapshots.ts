// A CSI driver with its snapshot controller and provisioner, for the claims of the stand-in kubelet.
import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { definitions, type VolumeClaim, volumeClaims } from '../../kube/builtin.ts';
import { Cache } from '../../kube/cache.ts';
import { unless } from '../../kube/client.ts';
import type { Resource } from '../../kube/objects.ts';
import { quantity } from '../../kube/quantity.ts';
import {
  DEFAULT_CLASS,
  SNAPSHOT_GROUP,
  snapshotClasses,
  type VolumeSnapshot,
  volumeSnapshots,
} from '../../kube/snapshots.ts';
import { watch } from '../../kube/watch.ts';
import { Rules } from '../jenkins/faults.ts';
import { until } from '../process.ts';
import type { Node } from './node.ts';
import { NotYet } from './sources.ts';

const DRIVER = 'sandbox.instar.dev';

type Storage = Pick<Node, 'client' | 'log' | 'dir' | 'homes' | 'settings' | 'bound'>;

export class SnapshotDriver {
  /** The driver answers with this error, and is asked again for as long as the snapshot exists. */
  readonly fail = new Rules<[snapshot: VolumeSnapshot], string | false>();
  /** The snapshot is cut, and not ready until the rule is lifted. */
  readonly hold = new Rules<[snapshot: VolumeSnapshot]>();
  /** Each one that was cut, and whether a pod had the claim mounted then. */
  readonly cuts: { namespace?: string; name: string; inUse: boolean }[] = [];
  readonly #provisioned = new Set<string>();

  constructor(
    private readonly node: Storage,
    private readonly signal: AbortSignal,
  ) {}

  /** Adds a default class, and the CRDs unless the cluster has them. */
  async install(): Promise<void> {
    const { client, log } = this.node;
    await client.ensure(definitions, definitionOf(volumeSnapshots, 'Namespaced'));
    await client.ensure(definitions, definitionOf(snapshotClasses, 'Cluster'));
    for (const resource of [volumeSnapshots, snapshotClasses] as Resource[]) {
      await until(resource.plural, () => client.list(resource).catch(unless(404)));
    }
    const metadata = { name: 'sandbox', annotations: { [DEFAULT_CLASS]: 'true' } };
    const draft = { metadata, driver: DRIVER, deletionPolicy: 'Delete' };
    // The API server holds a new kind's first create for two seconds, and answers 503 if it rebuilds its storage meanwhile.
    await until('the class', () => client.ensure(snapshotClasses, draft).then(() => true, unless(503)));
    const cache = new Cache<VolumeSnapshot>({});
    cache.onChange((snapshot, { previous }) => {
      if (!previous) this.#take(snapshot, cache).catch((err) => log.debug({ err }, 'a snapshot was not finished'));
    });
    void watch({ client, log, signal: this.signal }, volumeSnapshots, {}, cache);
  }

  /** Fills a claim from its snapshot once a pod needs it. What the provisioner refuses leaves that pod Pending. */
  async provision({ metadata, spec }: VolumeClaim): Promise<void> {
    if (spec?.dataSource?.kind !== volumeSnapshots.kind || this.#provisioned.has(metadata.uid)) return;
    const source = await this.node.client.get(volumeSnapshots, { ...metadata, name: spec.dataSource.name });
    const fits = quantity(spec.resources?.requests?.storage) >= quantity(source?.status?.restoreSize);
    if (!source?.status?.readyToUse || !fits) throw new NotYet('pod has unbound immediate PersistentVolumeClaims');
    await this.#copy(source.metadata.uid, metadata.uid);
    this.#provisioned.add(metadata.uid);
  }

  /** As the real controller does, it goes on after an outage of the API server. */
  async #take(snapshot: VolumeSnapshot, cache: Cache<VolumeSnapshot>): Promise<void> {
    const { client, settings } = this.node;
    const { metadata } = snapshot;
    const insist = async <T>(request: () => Promise<T>): Promise<T> => {
      for (; ; await sleep(settings.backoffMs, undefined, { signal: this.signal })) {
        const answer = await request().catch((error) => (cache.get(metadata) ? undefined : Promise.reject(error)));
        if (answer) return answer;
      }
    };
    const report = (status: object) =>
      insist(() => client.patch(volumeSnapshots, metadata, { status }, { subresource: 'status' }));
    while (cache.get(metadata)) {
      const time = new Date().toISOString();
      const claim = await insist(() => this.#claimOf(snapshot));
      if (typeof claim === 'string') {
        await report({ readyToUse: false, error: { time, message: claim } });
        await sleep(settings.backoffMs, undefined, { signal: this.signal });
        continue;
      }
      this.cuts.push({ namespace: metadata.namespace, name: metadata.name, inUse: this.#isMounted(claim) });
      await this.#copy(claim.metadata.uid, metadata.uid);
      await report({ readyToUse: false, error: null, creationTime: time });
      await this.hold.untilNoneMatch(snapshot);
      return void (await report({ readyToUse: true, restoreSize: claim.spec?.resources?.requests?.storage }));
    }
  }

  /** Or the error that keeps it from being cut. */
  async #claimOf(snapshot: VolumeSnapshot): Promise<VolumeClaim | string> {
    const { client, homes } = this.node;
    const { source, volumeSnapshotClassName: wanted } = snapshot.spec;
    const classes = (await client.list(snapshotClasses)).filter(({ metadata, driver }) =>
      wanted ? metadata.name === wanted : driver === DRIVER && metadata.annotations?.[DEFAULT_CLASS] === 'true',
    );
    if (classes.length > 1) return `${classes.length} default snapshot classes were found`;
    if (classes.length === 0)
      return wanted ? `snapshot class "${wanted}" not found` : 'cannot find default snapshot class';
    const name = source.persistentVolumeClaimName ?? '';
    const claim = await client.get(volumeClaims, { namespace: snapshot.metadata.namespace, name });
    if (!claim || !homes.has(claim.metadata.uid)) return `the PVC ${name} is not yet bound to a PV`;
    return this.fail.ask(snapshot).find(Boolean) || claim;
  }

  #isMounted({ metadata: { namespace, name } }: VolumeClaim): boolean {
    const neighbours = this.node.bound().filter(({ metadata }) => metadata.namespace === namespace);
    return neighbours.some(({ spec }) => spec?.volumes?.some((each) => each.persistentVolumeClaim?.claimName === name));
  }

  /** A snapshot is stored as a claim is, by its UID. */
  async #copy(from: string, to: string): Promise<void> {
    const { homes, dir } = this.node;
    const home = homes.get(from);
    if (home) homes.set(to, home.copy());
    await mkdir(join(dir, 'claims', from), { recursive: true });
    await cp(join(dir, 'claims', from), join(dir, 'claims', to), { recursive: true });
  }
}

/** Only what its users can tell from the real one by: the names, the status subresource, and no empty class name. */
function definitionOf({ kind, plural }: Resource, scope: string) {
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const spec = { ...open, properties: { volumeSnapshotClassName: { type: 'string', minLength: 1 } } };
  const schema = { openAPIV3Schema: { ...open, properties: { spec } } };
  const version = { name: 'v1', served: true, storage: true, schema, subresources: { status: {} } };
  const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in' };
  return {
    metadata: { name: `${plural}.${SNAPSHOT_GROUP}`, annotations },
    spec: { group: SNAPSHOT_GROUP, names: { kind, plural }, scope, versions: [version] },
  };
}
