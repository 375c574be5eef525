import { crc32 } from 'node:zlib';
import type { CataloguedRelease } from './update-site-catalogue.ts';

/** Little-endian fields, each given as [bytes, value]. */
function fields(...values: [number, number][]): Buffer {
  return Buffer.concat(
    values.map(([size, value]) => {
      const field = Buffer.alloc(size);
      field.writeUIntLE(value, 0, size);
      return field;
    }),
  );
}

/** A zip of one uncompressed file, dated 1980 so that its checksum never changes. */
function zipOf(path: string, content: Buffer): Buffer {
  const name = Buffer.from(path);
  const versionFlagsMethodAndDate = fields([2, 10], [2, 0], [2, 0], [2, 0], [2, 0x21]);
  const sizes = fields([4, crc32(content)], [4, content.length], [4, content.length], [2, name.length], [2, 0]);
  const entry = Buffer.concat([versionFlagsMethodAndDate, sizes]);
  const local = Buffer.concat([fields([4, 0x04034b50]), entry, name, content]);
  const central = Buffer.concat([fields([4, 0x02014b50], [2, 10]), entry, Buffer.alloc(14), name]);
  const end = fields([4, 0x06054b50], [4, 0], [2, 1], [2, 1], [4, central.length], [4, local.length], [2, 0]);
  return Buffer.concat([local, central, end]);
}

/** An .hpi that holds nothing but its manifest. */
export function archiveOf({ id, version, requiredCore, needs }: CataloguedRelease): Buffer {
  const lines = [
    'Manifest-Version: 1.0',
    `Short-Name: ${id}`,
    `Plugin-Version: ${version}`,
    `Jenkins-Version: ${requiredCore}`,
  ];
  if (needs.length > 0) lines.push(`Plugin-Dependencies: ${needs.join(',').replaceAll('?', ';resolution:=optional')}`);
  // A manifest's lines hold at most 72 bytes, and continue after a space.
  const folded = lines.map((line) => line.replace(/.{70}(?=.)/g, '$&\r\n '));
  return zipOf('META-INF/MANIFEST.MF', Buffer.from(`${folded.join('\r\n')}\r\n\r\n`));
}
