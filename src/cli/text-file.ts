import { createReadStream } from 'node:fs';
import { decode, normalise } from '../text/encoding.ts';

const MAX_BYTES = 1024 * 1024;

/** A user's file, or standard input for `-`. */
export async function readTextFile(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Error(`cannot read ${file} (${code ?? message}). Check that it is the right file.`);
  }
  return normalise(decode(Buffer.concat(chunks)));
}
