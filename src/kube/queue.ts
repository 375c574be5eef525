import { backoff } from './backoff.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;
/** A server that is well answers within this, so the workers still limit how many such requests run at once. */
const PATIENCE_MS = 100;

/** Brings one key up to date. It may return when to look again; a change brings it back sooner. */
// biome-ignore lint/suspicious/noConfusingVoidType: a reconciler with no timer returns nothing
export type Reconcile = (key: string) => Promise<Date | undefined | void>;

/** Keys are merged while they wait, each has one worker at a time, and a failure comes back with backoff. */
export class Queue {
  readonly #reconcile: Reconcile;
  readonly #workers: number;
  readonly #now: () => Date;
  readonly #waiting = new Set<string>();
  /** Waiting keys that something has happened to. They go before those that are only looked at again. */
  readonly #urgent = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  /** Running keys that have given their worker up. */
  readonly #workerless = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #state: 'new' | 'started' | 'stopped' = 'new';
  #scheduled = false;
  /** Of the keys that wait at the start, these go first. */
  first: (key: string) => boolean = () => false;

  /** `now` is the clock by which `reconcile` says when to look again. */
  constructor(reconcile: Reconcile, workers: number, now = (): Date => new Date()) {
    this.#reconcile = reconcile;
    this.#workers = workers;
    this.#now = now;
  }

  get depth(): number {
    return this.#waiting.size;
  }

  /** No key waits, runs or is to be looked at again. */
  get isIdle(): boolean {
    return this.#waiting.size + this.#running.size + this.#timers.size === 0;
  }

  /** What is added before the start was the last leader's business, and so is no news. */
  add(key: string, urgent = this.#state !== 'new'): void {
    this.#waiting.add(key);
    if (urgent) this.#urgent.add(key);
    this.#schedule();
  }

  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    for (const key of this.#waiting) if (this.first(key)) this.#urgent.add(key);
    this.#schedule();
  }

  /** Starts nothing more, and resolves when the running work has ended. */
  async stop(): Promise<void> {
    this.#state = 'stopped';
    await Promise.all(this.#running.values());
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  /**
   * For a reconcile that waits on another server. If that is slow, its worker goes on to the next key. With the answer
   * it counts as at work again, or a busy process, to which every server seems slow, would begin all keys at once.
   */
  offWorker<T>(key: string, answer: Promise<T>): Promise<T> {
    const timer = setTimeout(() => {
      if (this.#running.has(key)) this.#workerless.add(key);
      this.#schedule();
    }, PATIENCE_MS);
    return answer.finally(() => {
      clearTimeout(timer);
      this.#workerless.delete(key);
    });
  }

  /** Work starts on a later turn, so that a burst of events is merged and a cache has told all its listeners. */
  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#fillFrom(this.#urgent);
      this.#fillFrom(this.#waiting);
    });
  }

  #fillFrom(keys: Set<string>): void {
    for (const key of keys) {
      if (this.#state !== 'started' || this.#running.size - this.#workerless.size >= this.#workers) return;
      if (this.#running.has(key)) continue;
      this.#waiting.delete(key);
      this.#urgent.delete(key);
      const work = this.#run(key).finally(() => {
        this.#running.delete(key);
        this.#workerless.delete(key);
        this.#schedule();
      });
      this.#running.set(key, work);
    }
  }

  async #run(key: string): Promise<void> {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    try {
      const again = await this.#reconcile(key);
      this.#failures.delete(key);
      if (again) this.#addAfter(key, again.getTime() - this.#now().getTime());
    } catch {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.#addAfter(key, backoff(failures, 60_000));
    }
  }

  #addAfter(key: string, ms: number): void {
    const timer = setTimeout(() => this.add(key, false), Math.min(Math.max(ms, 0) + 1, MAX_TIMER_MS));
    this.#timers.set(key, timer.unref());
  }
}
