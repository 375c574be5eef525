import type { Reply } from '../upstream/http.ts';
import {
  type Archive,
  fixedTag,
  MAX_ARCHIVE_BYTES,
  type Pin,
  PULLED_TYPE,
  writeManifest,
} from '../upstream/packs/format.ts';
import { describe, digestOf, verified } from '../upstream/packs/oci/content.ts';
import type { Registry } from '../upstream/packs/oci/registry.ts';
import { RegistryError } from '../upstream/packs/oci/session.ts';

const EMPTY = Buffer.from('{}');
const config = describe('application/vnd.oci.empty.v1+json', EMPTY);

/** Every pulled archive shares this blob, so sending it is also a harmless way to learn whether we may push. */
export function putEmptyConfig(registry: Registry): Promise<void> {
  return registry.putBlob(config, async function* () {
    yield EMPTY;
  });
}

/** Streams a release from the first origin that has the right bytes into the registry. It never touches a disk. */
export async function pull(pin: Pin, origins: (() => Promise<Reply>)[], registry: Registry): Promise<Archive> {
  const failures: string[] = [];
  for (const origin of origins) {
    try {
      return await store(pin, origin, registry);
    } catch (error) {
      if (error instanceof RegistryError) throw error;
      failures.push((error as Error).message);
    }
  }
  throw new Error(`Pull-through failed: ${failures.join('; ') || 'upstream is off, and there is no archiveURL.'}`);
}

async function store(pin: Pin, origin: () => Promise<Reply>, registry: Registry): Promise<Archive> {
  const digest = `sha256:${pin.sha256}`;
  let size = 0;
  await registry.putBlob({ digest }, async function* () {
    size = 0;
    for await (const chunk of verified((await origin()).body, digest, MAX_ARCHIVE_BYTES)) {
      size += chunk.length;
      yield chunk;
    }
  });
  if (!(await registry.hasBlob(config))) await putEmptyConfig(registry);
  const archive = { ...pin, size };
  // Registries collect blobs that no manifest names.
  const manifest = writeManifest(PULLED_TYPE, config, [archive]);
  await registry.putManifest(fixedTag(`pulled-${pin.id.slice(0, 100)}`, digestOf(manifest)), manifest);
  return archive;
}
