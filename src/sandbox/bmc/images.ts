import { createHash } from 'node:crypto';
import { basicCredentials, listen } from './http.ts';

/** A stand-in image names, on its first line, the version that it installs. */
export const imageOf = (version: string, bytes = 4096): Buffer => Buffer.from(`BIOS ${version}\n`.padEnd(bytes, '.'));

export const versionIn = (image: Buffer): string | undefined =>
  /^BIOS (.+)\n/.exec(image.toString('utf8', 0, 200))?.[1];

/** Fetches an image as a BMC does, though from loopback only. */
export async function fetchImage(uri: string, username?: string, password?: string): Promise<Buffer | undefined> {
  if (!URL.canParse(uri) || new URL(uri).hostname !== '127.0.0.1') return undefined;
  const headers = username ? { authorization: `Basic ${btoa(`${username}:${password}`)}` } : undefined;
  const response = await fetch(uri, { headers, redirect: 'error' }).catch(() => undefined);
  const image = await response?.arrayBuffer().catch(() => undefined);
  return response?.ok && image ? Buffer.from(image) : undefined;
}

export async function startImageServer() {
  const files = new Map<string, { content: Buffer; login?: string }>();
  const { url, stop } = await listen((request, response) => {
    const file = files.get(request.url?.split('?')[0] ?? '');
    if (!file) response.writeHead(404).end();
    else if (file.login && file.login !== basicCredentials(request)) response.writeHead(401).end();
    else response.end(file.content);
  });
  return {
    url,
    stop,
    /** Serves an image, and returns it in the form of a template's `image`. `login` is `user:password`. */
    publish(version: string, { content = imageOf(version), login }: { content?: Buffer; login?: string } = {}) {
      const path = `/${login ? 'private/' : ''}bios-${version.replace(/[^\w.]+/g, '-')}.bin`;
      files.set(path, { content, login });
      return { URI: url + path, sha256: createHash('sha256').update(content).digest('hex') };
    },
  };
}
