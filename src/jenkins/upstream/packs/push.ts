import { inLanes } from '../../../kube/lanes.ts';
import { type Archive, blobOf, fixedTag, readConfig, readManifest } from './format.ts';
import { type Blob, CorruptContent, collect, MAX_MANIFEST_BYTES } from './oci/content.ts';
import { type Layout, withLayout } from './oci/layout.ts';
import type { Registry } from './oci/registry.ts';

export interface PushOptions {
  tag?: string;
  parallel: number;
  /** Send blobs that the registry claims to have, too. */
  force?: boolean;
  onArchive?(archive: Archive, progress: { sent: boolean; total: number }): void;
}

export interface Pushed {
  tag: string;
  digest: string;
  sent: number;
  skipped: number;
}

/** The manifest goes last, so a push that breaks off leaves no pack, and the next one sends only the rest. */
export function pushPack(file: string, registry: Registry, options: PushOptions): Promise<Pushed> {
  return withLayout(file, (layout) => pushLayout(layout, registry, options)).catch((error) => {
    if (!(error instanceof CorruptContent)) throw error;
    throw new Error(`${file} is not a usable plugin pack: ${error.message}. Copy or build it again.`);
  });
}

async function pushLayout(layout: Layout, registry: Registry, options: PushOptions): Promise<Pushed> {
  const [root, ...others] = await layout.manifests();
  if (!root || others.some(({ digest }) => digest !== root.digest)) {
    throw new CorruptContent('it must hold exactly one artifact');
  }
  const bytes = await collect(layout.blob(root), MAX_MANIFEST_BYTES, 'its manifest');
  const manifest = readManifest(bytes);
  if (!manifest?.isPack) throw new CorruptContent('it holds another kind of artifact');
  const { core } = await readConfig(layout, manifest);

  const send = async (blob: Blob) => {
    if (!options.force && (await registry.hasBlob(blob))) return false;
    await registry.putBlob(blob, () => layout.blob(blob));
    return true;
  };
  // Alone and first, so that a wrong password is tried once and locks no account.
  await send(manifest.config);
  const outcomes = await inLanes(
    manifest.archives,
    async (archive) => {
      const sent = await send(blobOf(archive)).catch((error) => {
        if (!(error instanceof CorruptContent)) throw error;
        throw new CorruptContent(`${archive.id} ${archive.version} is damaged (${error.message})`);
      });
      options.onArchive?.(archive, { sent, total: manifest.archives.length });
      return sent;
    },
    options.parallel,
  );
  const tag = options.tag ?? fixedTag(core, root.digest);
  await registry.putManifest(tag, bytes);
  const sent = outcomes.filter(Boolean).length;
  return { tag, digest: root.digest, sent, skipped: outcomes.length - sent };
}
