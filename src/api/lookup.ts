import { Cache } from '../kube/cache.ts';
import type { KubeObject } from '../kube/objects.ts';

/** A cache that holds just these objects, for code that reads from caches. */
export function lookupOf<T extends KubeObject>(objects: T[]): Cache<T> {
  const cache = new Cache<T>();
  cache.listed(objects.map(cache.trim), '0');
  return cache;
}
