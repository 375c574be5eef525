import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../kube/backoff.ts';
import type { Failure } from './post.ts';

const MAX_WAITING = 500;
const MAX_ATTEMPTS = 15;
const MAX_PAUSE_MS = 60_000;

export interface Courier<T> {
  /** Never rejects. */
  attempt(item: T): Promise<Failure | undefined>;
  /** Called once for each item: with a reason if it was given up. */
  settled(item: T, reason?: string): void;
}

/** Delivers one item at a time, in order, so that a slow receiver costs one connection and a bounded list. */
export class Outbox<T> {
  readonly #waiting: T[] = [];
  readonly #courier: Courier<T>;
  readonly #signal: AbortSignal;
  #busy = false;

  constructor(courier: Courier<T>, signal: AbortSignal) {
    this.#courier = courier;
    this.#signal = signal;
  }

  add(item: T): void {
    const oldest = this.#waiting.push(item) > MAX_WAITING ? this.#waiting.shift() : undefined;
    if (oldest !== undefined)
      this.#courier.settled(oldest, `More than ${MAX_WAITING} were waiting. Check the receiver.`);
    if (!this.#busy) void this.#drain();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    for (let item = this.#waiting.shift(); item !== undefined; item = this.#waiting.shift()) {
      this.#courier.settled(item, await this.#deliver(item));
    }
    this.#busy = false;
  }

  async #deliver(item: T): Promise<string | undefined> {
    for (let attempts = 1; !this.#signal.aborted; attempts++) {
      const failure = await this.#courier.attempt(item);
      if (!failure?.retry || attempts === MAX_ATTEMPTS) return failure?.reason;
      const pause = Math.max(backoff(attempts, MAX_PAUSE_MS), Math.min(failure.retryAfterMs ?? 0, MAX_PAUSE_MS));
      await sleep(pause, undefined, { signal: this.#signal }).catch(() => {});
    }
    return 'The operator stopped.';
  }
}
