import { createHash, randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';
import { catalogOf } from '../src/jenkins/plugins/catalog.ts';
import { buildPack } from '../src/jenkins/upstream/packs/build.ts';
import { CONFIG_TYPE, PACK_TYPE, writeManifest } from '../src/jenkins/upstream/packs/format.ts';
import { describe } from '../src/jenkins/upstream/packs/oci/content.ts';
import { parseReference } from '../src/jenkins/upstream/packs/oci/reference.ts';
import { Registry } from '../src/jenkins/upstream/packs/oci/registry.ts';
import type { Access } from '../src/jenkins/upstream/packs/oci/session.ts';
import { pushPack } from '../src/jenkins/upstream/packs/push.ts';
import { startRegistry } from '../src/sandbox/registry.ts';
import type { RegistryBehaviour } from '../src/sandbox/registry-front.ts';

export const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export async function* once(bytes: Uint8Array) {
  yield bytes;
}

/** One real registry for a test file, and what tests do to it. */
export async function useRegistry(tls?: { key: string; cert: string }) {
  const dir = await mkdtemp(join(tmpdir(), 'instar-packs-'));
  const registry = await startRegistry(dir, tls);
  afterAll(async () => {
    await registry.stop();
    await rm(dir, { recursive: true });
  });
  const open = (ref: string, access?: Access) => new Registry(parseReference(ref), access);

  return {
    ...registry,
    dir,
    open,
    newRef: () => `${registry.host}/jenkins/${randomUUID()}`,

    /** Until the test ends. */
    behave(changes: RegistryBehaviour) {
      Object.assign(registry.behaviour, changes);
      onTestFinished(() => {
        for (const key of Object.keys(changes)) delete registry.behaviour[key as keyof RegistryBehaviour];
      });
    },

    /** Pushes a pack of made-up archives, given by `id:version`. */
    async pushArchives(ref: string, core: string, archives: Record<string, Buffer>, tag?: string) {
      const plugins = Object.entries(archives).map(([pin, bytes]) => {
        const [id = '', version = ''] = pin.split(':');
        return { id, version, sha256: sha256(bytes), requiredCore: core, dependencies: [] };
      });
      const file = join(dir, `${randomUUID()}.tar`);
      await buildPack(file, { core, plugins }, catalogOf(plugins), {
        download: async ({ id, version }) => ({ body: once(archives[`${id}:${version}`] as Buffer) }),
        parallel: 2,
      });
      return pushPack(file, open(ref), { parallel: 2, tag });
    },

    /** Pushes a pack with this config and no archives. */
    async pushConfig(ref: string, tag: string, text: string, access?: Access) {
      const [repository, bytes] = [open(ref, access), Buffer.from(text)];
      const config = describe(CONFIG_TYPE, bytes);
      await repository.putBlob(config, () => once(bytes));
      await repository.putManifest(tag, writeManifest(PACK_TYPE, config, []));
    },
  };
}
