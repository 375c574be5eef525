import { inflateRawSync } from 'node:zlib';
import type { InstalledPlugin } from './plugins.ts';

const END_OF_DIRECTORY = Buffer.from('PK\x05\x06', 'latin1');
const DEFLATED = 8;

/** What a plugin archive says of itself, or nothing if Jenkins could not read it. */
export function readPluginArchive(archive: Buffer): InstalledPlugin | undefined {
  // A manifest wraps its lines at 72 bytes, and indents the rest by one space.
  const manifest = zipEntry(archive, 'META-INF/MANIFEST.MF')?.replace(/\r?\n /g, '') ?? '';
  const field = (name: string) => new RegExp(`^${name}: (.*)$`, 'm').exec(manifest)?.[1];
  const id = field('Short-Name');
  const version = field('Plugin-Version');
  if (!id || !version) return undefined;
  const dependencies = (field('Plugin-Dependencies')?.split(',') ?? []).filter(Boolean).map((entry) => {
    const [id = '', version = ''] = entry.split(/[:;]/);
    return { id, version, optional: entry.endsWith(';resolution:=optional') };
  });
  return { id, version, requiredCore: field('Jenkins-Version'), dependencies };
}

function zipEntry(zip: Buffer, name: string): string | undefined {
  const end = zip.lastIndexOf(END_OF_DIRECTORY);
  if (end < 0) return undefined;
  for (let entry = zip.readUInt32LE(end + 16); entry < end; ) {
    const nameEnd = entry + 46 + zip.readUInt16LE(entry + 28);
    if (zip.toString('utf8', entry + 46, nameEnd) === name) {
      const header = zip.readUInt32LE(entry + 42);
      const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
      const stored = zip.subarray(start, start + zip.readUInt32LE(entry + 20));
      return (zip.readUInt16LE(entry + 10) === DEFLATED ? inflateRawSync(stored) : stored).toString();
    }
    entry = nameEnd + zip.readUInt16LE(entry + 30) + zip.readUInt16LE(entry + 32);
  }
  return undefined;
}
