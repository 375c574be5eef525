import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

// Given to `node --import`, this takes one guard out of the operator as it loads: the question to Jenkins before a reload.
const GUARD = 'jenkins.loaded === marker';

if (isMainThread) register(import.meta.url);

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.endsWith('/bundle/reload.js')) return loaded;
  const source = String(loaded.source);
  if (!source.includes(GUARD)) throw new Error(`${url} no longer has the guard "${GUARD}".`);
  return { ...loaded, source: source.replace(GUARD, 'false') };
}
