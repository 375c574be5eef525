import { setTimeout as sleep } from 'node:timers/promises';
import { inLanes } from '../../../kube/lanes.ts';
import type { Catalog } from '../../plugins/catalog.ts';
import type { PluginSet, Release } from '../../plugins/release.ts';
import {
  type Archive,
  blobOf,
  CONFIG_TYPE,
  FORMAT_VERSION,
  fixedTag,
  MAX_ARCHIVE_BYTES,
  PACK_TYPE,
  type PackConfig,
  writeManifest,
} from './format.ts';
import { type Bytes, describe, MANIFEST_TYPE, verified } from './oci/content.ts';
import { type Layout, TAG_ANNOTATION, withScratchLayout } from './oci/layout.ts';

export interface BuildOptions {
  download(release: Release): Promise<{ body: Bytes }>;
  parallel: number;
  onArchive?(archive: Archive): void;
}

const ATTEMPTS = 3;

/** Downloads a closure and writes it to `file` as an OCI layout archive. */
export function buildPack(
  file: string,
  { core, plugins }: PluginSet,
  catalog: Catalog,
  options: BuildOptions,
): Promise<{ tag: string; digest: string; archives: Archive[] }> {
  return withScratchLayout(async (layout) => {
    const archives = await inLanes(plugins, (release) => addArchive(layout, release, options), options.parallel);
    const addDocument = async (mediaType: string, bytes: Buffer) => {
      const descriptor = describe(mediaType, bytes);
      await layout.add(descriptor.digest, [bytes]);
      return descriptor;
    };
    const pack: PackConfig = {
      formatVersion: FORMAT_VERSION,
      core,
      createdAt: new Date().toISOString(),
      plugins: [...plugins],
      withdrawn: plugins.map(({ id }) => id).filter((id) => !catalog.newest.has(id)),
      advisories: [...catalog.advisories],
      deprecations: Object.fromEntries(catalog.deprecations),
    };
    const config = await addDocument(CONFIG_TYPE, Buffer.from(JSON.stringify(pack)));
    const manifest = await addDocument(MANIFEST_TYPE, writeManifest(PACK_TYPE, config, archives));
    const tag = fixedTag(core, manifest.digest);
    const tagged = { ...manifest, annotations: { [TAG_ANNOTATION]: tag } };
    await layout.archive(file, tagged, [config, ...archives.map(blobOf)]);
    return { tag, digest: manifest.digest, archives };
  });
}

async function addArchive(layout: Layout, release: Release, options: BuildOptions): Promise<Archive> {
  const { id, version, sha256 } = release;
  const { download, onArchive } = options;
  const digest = `sha256:${sha256}`;
  for (let attempt = 1; ; attempt++) {
    try {
      const { body } = await download(release);
      const size = await layout.add(digest, verified(body, digest, MAX_ARCHIVE_BYTES));
      onArchive?.({ id, version, sha256, size });
      return { id, version, sha256, size };
    } catch (error) {
      // The update site sends each try to one of many mirrors, so even a 404 or a wrong checksum may pass.
      if (attempt < ATTEMPTS) await sleep(200 * attempt ** 2);
      else
        throw new Error(`No pack was written: ${id} ${version} failed ${ATTEMPTS} times: ${(error as Error).message}`);
    }
  }
}
