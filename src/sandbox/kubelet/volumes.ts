import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { type Pod, pods, volumeClaims } from '../../kube/builtin.ts';
import type { ContainerSpec, Node, PodSpec } from './node.ts';
import { NotYet, readSource, type Source } from './sources.ts';

type Volume = NonNullable<PodSpec['volumes']>[number];
type Files = Map<string, Map<string, string>>;

export function sourceOf({ configMap, secret }: Volume): Source | undefined {
  if (configMap) return { kind: 'configmap', ...configMap };
  return secret && { kind: 'secret', name: secret.secretName, optional: secret.optional };
}

/** A pod's volumes. ConfigMaps and Secrets stay in memory; folders are made only for a script that runs. */
export class Volumes {
  readonly podDir: string;
  readonly #claimUids = new Map<string, string>();
  #files: Files = new Map();
  #firstFiles?: Files;
  #refreshed: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly node: Node,
    private readonly pod: Pod,
  ) {
    this.podDir = join(node.dir, 'pods', pod.metadata.uid);
  }

  async findClaims(): Promise<void> {
    for (const { name: volume, persistentVolumeClaim } of this.pod.spec?.volumes ?? []) {
      if (!persistentVolumeClaim) continue;
      const name = persistentVolumeClaim.claimName;
      const claim = await this.node.client.get(volumeClaims, { namespace: this.pod.metadata.namespace, name });
      if (!claim) throw new NotYet(`persistentvolumeclaim "${name}" not found`);
      await this.node.snapshots.provision(claim);
      this.#claimUids.set(volume, claim.metadata.uid);
    }
  }

  /** Reads every ConfigMap and Secret again. If one is missing it throws, and the mounts stay as they were. */
  refresh(): Promise<void> {
    const refreshed = this.#refreshed.then(async () => {
      const files: Files = new Map();
      for (const volume of this.pod.spec?.volumes ?? []) {
        if (volume.downwardAPI) files.set(volume.name, await this.#annotations(volume.downwardAPI));
        const source = sourceOf(volume);
        if (!source) continue;
        const data = await readSource(this.node.client, this.pod.metadata.namespace, source);
        const items = (volume.configMap ?? volume.secret)?.items;
        files.set(volume.name, items ? new Map(items.map(({ key, path }) => [path, data.get(key) ?? ''])) : data);
      }
      this.#files = files;
      this.#firstFiles ??= files;
    });
    this.#refreshed = refreshed.catch(() => {});
    return refreshed;
  }

  /** Of the downward API, only single annotations are known. */
  async #annotations({ items = [] }: NonNullable<Volume['downwardAPI']>): Promise<Map<string, string>> {
    const { annotations } = (await this.node.client.get(pods, this.pod.metadata))?.metadata ?? {};
    const keyIn = (path = ''): string => /^metadata\.annotations\['(.*)'\]$/.exec(path)?.[1] ?? '';
    return new Map(items.map(({ path, fieldRef }) => [path, annotations?.[keyIn(fieldRef?.fieldPath)] ?? '']));
  }

  /** A file of a mounted ConfigMap or Secret. One mounted by `subPath` never changes. */
  read(container: ContainerSpec, path: string): string | undefined {
    const place = locate(container, path);
    return place && (place.subPath ? this.#firstFiles : this.#files)?.get(place.name)?.get(place.inside);
  }

  claimAt(container: ContainerSpec, path: string): string | undefined {
    return this.#claimUids.get(locate(container, path)?.name ?? '');
  }

  /** Where a path of the container lies on this machine: always inside the kubelet's folder. */
  hostPath(container: ContainerSpec, path: string): string {
    const place = locate(container, path);
    if (!place) return join(this.podDir, 'root', posix.resolve('/', path));
    const claim = this.#claimUids.get(place.name);
    return join(claim ? join(this.node.dir, 'claims', claim) : join(this.podDir, 'volumes', place.name), place.inside);
  }

  /** What is mounted now. A refresh leaves it as it is. */
  get files(): Files {
    return this.#files;
  }

  async writeOut(container: ContainerSpec, mounted = this.#files): Promise<void> {
    for (const { name, mountPath, subPath } of container.volumeMounts ?? []) {
      const files = mounted.get(name);
      if (!files || !subPath) await mkdir(this.hostPath(container, mountPath), { recursive: true });
      const folder = join(this.podDir, 'volumes', name);
      // A real kubelet swaps them all at once. So whoever sees a new file must find the others up to date.
      const isNew = ([file]: [string, unknown]): number => Number(!existsSync(join(folder, file)));
      for (const [file, content] of [...(files ?? [])].sort((a, b) => isNew(a) - isNew(b))) {
        const path = join(folder, file);
        await mkdir(dirname(path), { recursive: true });
        // A reader sees the old file or the new one.
        await writeFile(`${path}.next`, content);
        await rename(`${path}.next`, path);
      }
    }
  }
}

function locate(container: ContainerSpec, path: string) {
  const [deepest] = (container.volumeMounts ?? [])
    .map((mount) => ({ ...mount, rest: posix.relative(mount.mountPath, posix.resolve('/', path)) }))
    .filter(({ rest }) => rest.split('/')[0] !== '..')
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  return deepest && { ...deepest, inside: posix.join(deepest.subPath ?? '', deepest.rest) };
}
