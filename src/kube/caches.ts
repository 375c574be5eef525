import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { Cache, type CacheOptions } from './cache.ts';
import type { Client } from './client.ts';
import type { KubeObject, Resource } from './objects.ts';
import { watch } from './watch.ts';

/** A process's caches, and the client whose writes they see at once. */
export class Caches {
  readonly client: Client;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly #watched: { resource: Resource; cache: Cache<KubeObject> }[] = [];

  constructor(client: Client, log: Logger, signal: AbortSignal) {
    setMaxListeners(0, signal);
    this.log = log;
    this.signal = signal;
    this.client = client.with({
      onWrite: ({ apiVersion, kind }, ref, object) => {
        for (const { resource, cache } of this.#watched) {
          if (resource.kind === kind && resource.apiVersion === apiVersion) cache.written(ref, object);
        }
      },
    });
  }

  /** Starts a cache, which lives until the signal ends it. */
  watch<T extends KubeObject>(resource: Resource<T>, options: CacheOptions<T> = {}): Cache<T> {
    const cache = new Cache(options);
    this.#watched.push({ resource, cache: cache as unknown as Cache<KubeObject> });
    void watch(this, resource, options, cache);
    return cache;
  }

  /** Resolves once every cache so far has its first list. */
  async synced(): Promise<void> {
    await Promise.all(this.#watched.map(({ cache }) => cache.synced));
  }
}
