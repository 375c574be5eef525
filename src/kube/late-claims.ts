import type { Cache } from './cache.ts';
import type { KubeObject } from './objects.ts';

export const CAME_LATE = 'Its claim was held up on its way, and another may have its slot.';

const idOf = ({ metadata }: KubeObject, holder: string): string => `${metadata.uid} ${holder}`;

/**
 * A write whose connection was cut, or a former leader's, may land after its slot has gone to another target. Such a
 * claim appears while nobody here waits for it. It must be given back, never acted on.
 */
export class LateClaims<T extends KubeObject> {
  readonly #awaited = new Set<string>();
  readonly #late = new Set<string>();

  /** The claims that are there before the runtime starts are counted from its first plan on. */
  constructor(runtime: { startedAt: number }, targets: Cache<T>, holdersOf: (target: T) => (string | undefined)[]) {
    const idsOn = (target?: T): string[] =>
      target ? holdersOf(target).flatMap((holder) => (holder ? idOf(target, holder) : [])) : [];
    targets.onChange((_, { next, previous }) => {
      if (!Number.isFinite(runtime.startedAt)) return;
      const [before, after] = [idsOn(previous), idsOn(next)];
      for (const id of before) if (!after.includes(id)) this.#late.delete(id);
      for (const id of after) if (!before.includes(id) && !this.#awaited.has(id)) this.#late.add(id);
    });
  }

  /** Makes a claim. The caller keeps its slot free until this ends. */
  send<R>(target: T, holder: string, write: () => Promise<R>): Promise<R> {
    const id = idOf(target, holder);
    this.#awaited.add(id);
    return write().finally(() => this.#awaited.delete(id));
  }

  has(target: T, holder: string | undefined): boolean {
    return holder !== undefined && this.#late.has(idOf(target, holder));
  }
}
