import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Release } from '../plugins/release.ts';
import { AN_HTML_PAGE, BROKEN_JSON } from './document.ts';
import { UpstreamError } from './http.ts';
import { fieldsOf, releaseOf } from './tier.ts';

export type History = (id: string) => Release[];

const [QUOTE, BACKSLASH, OPEN, CLOSE, ANGLE] = Buffer.from('"\\{}<');

/** Yields `"key": {...}` for each object two levels down in a JSON stream, with what came since the last one. */
async function* thirdLevel(body: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let [depth, inString, escaped] = [0, false, false];
  let pending: Uint8Array[] = [];
  for await (const chunk of body) {
    let start = 0;
    for (let i = 0; i < chunk.length; i++) {
      const byte = chunk[i];
      if (escaped) escaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) escaped = byte === BACKSLASH;
      else if (byte === ANGLE) throw new Error(AN_HTML_PAGE);
      else if (byte === OPEN && ++depth === 2) [pending, start] = [[], i + 1];
      else if (byte === CLOSE && --depth === 2) {
        yield Buffer.concat([...pending, chunk.subarray(start, i + 1)]);
        [pending, start] = [[], i + 1];
      }
    }
    pending.push(chunk.subarray(start));
  }
  if (depth !== 0) throw new Error(BROKEN_JSON);
}

/**
 * Reads plugin-versions.json. Parsed whole, its tens of megabytes would take most of the operator's memory,
 * so each plugin's part is kept compressed and parsed when asked for.
 */
export async function readHistory(body: AsyncIterable<Uint8Array>): Promise<History> {
  const parts = new Map<string, string>();
  for await (const member of thirdLevel(body)) {
    const brace = member.indexOf('{');
    const id = /"([^"]+)"\s*:\s*$/.exec(member.toString('utf8', Math.max(0, brace - 256), brace))?.[1];
    // As a string, because each of zlib's buffers holds on to a 16 KiB block.
    if (id) parts.set(id, deflateRawSync(member.subarray(brace), { level: 1 }).toString('latin1'));
  }
  if (parts.size === 0) throw new Error('lists no plugins');
  return (id) => {
    const part = parts.get(id);
    if (part === undefined) return [];
    try {
      const releases = fieldsOf(JSON.parse(inflateRawSync(Buffer.from(part, 'latin1')).toString()));
      return Object.values(releases).flatMap((release) => releaseOf(id, release) ?? []);
    } catch {
      throw new UpstreamError('UpstreamInvalid', `plugin-versions.json is not valid JSON at ${id}. Check the mirror.`);
    }
  };
}
