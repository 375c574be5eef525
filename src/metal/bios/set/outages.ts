import { same } from '../../../kube/objects.ts';
import type { Located } from '../../../rollout/target.ts';
import type { MetalCaches } from '../caches.ts';
import type { Claims } from '../holds.ts';

interface Outage extends Located {
  taken: boolean;
}

/** The Servers that are claimed or down, whoever took them. Every set's `spread` counts them all. */
export class Outages {
  readonly #caches: MetalCaches;
  readonly #claims: Claims;
  readonly #byServer = new Map<string, Outage>();
  readonly #listeners: ((server: string) => void)[] = [];

  constructor(caches: MetalCaches, claims: Claims) {
    this.#caches = caches;
    this.#claims = claims;
    caches.servers.onChange(({ metadata }) => this.#review(metadata.name));
    caches.versions.onChangeOf(
      ({ spec, status }) => status?.leftDown && spec.serverRef.name,
      (_, { next, previous }) => {
        for (const version of [next, previous]) if (version) this.#review(version.spec.serverRef.name);
      },
    );
    caches.nodes.onChange((_, { next, previous }) => {
      for (const { metadata } of [next, previous].flatMap(caches.serversOn)) this.#review(metadata.name);
    });
    caches.crds.servers.onChangeOfOwner(() => {
      for (const { metadata } of caches.servers.list()) this.#review(metadata.name);
    });
    claims.onChange((server) => this.#review(server));
  }

  get all(): Outage[] {
    return [...this.#byServer.values()];
  }

  onChange(listener: (server: string) => void): void {
    this.#listeners.push(listener);
  }

  #review(id: string): void {
    const server = this.#caches.servers.get(id);
    const taken = !!server && this.#claims.isTaken(server);
    const isOut = server && (taken || this.#caches.isDown(server));
    const outage = isOut ? { id, labels: server.metadata.labels, taken } : undefined;
    if (same(outage, this.#byServer.get(id))) return;
    if (outage) this.#byServer.set(id, outage);
    else this.#byServer.delete(id);
    for (const listener of this.#listeners) listener(id);
  }
}
