import type { Queue, Reconcile } from '../../kube/queue.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { Turns } from '../../kube/turns.ts';
import { type BiosVersion, setOf } from '../kinds/bios-version.ts';

/** Most of a worker's time goes in waiting for one BMC. */
const WORKERS = 64;
/** Only so many begin within this time, unless they end sooner. Fifty sets would otherwise ask thousands at once. */
const PATIENCE_MS = 1000;

export const turnsAtBmcs = (): Turns => new Turns(WORKERS, PATIENCE_MS);

/** Work on BIOSVersions that waits for BMCs. Each set has workers of its own, so its silent BMCs delay no other set. */
export function queuePerSet(runtime: Runtime, name: string, work: Reconcile): (version: BiosVersion) => void {
  const queues = new Map<string, Queue>();
  const turns = turnsAtBmcs();

  /** Sets come and go, so each new queue clears the idle ones away. */
  function open(set: string): Queue {
    for (const [other, { isIdle }] of queues) {
      if (isIdle && queues.delete(other)) runtime.dropQueue(`${name}/${other}`);
    }
    const queue = runtime.queue(`${name}/${set}`, (key) => turns.run(set, () => work(key)), WORKERS);
    queues.set(set, queue);
    queue.start();
    return queue;
  }

  return (version) => {
    const set = setOf(version) ?? '';
    (queues.get(set) ?? open(set)).add(version.metadata.name);
  };
}

interface Question<T> {
  version: BiosVersion;
  answer?: T;
  failure?: unknown;
}

/** Asks BMCs in the background. A reconciler that needs an answer leaves, and is woken when there is one. */
export class Checks<T> {
  readonly #questions = new Map<string, Question<T>>();
  readonly #enqueue: (version: BiosVersion) => void;

  constructor(runtime: Runtime, ask: (version: BiosVersion) => Promise<T>, wake: (name: string) => void) {
    this.#enqueue = queuePerSet(runtime, 'bios-check', async (name) => {
      const question = this.#questions.get(name);
      if (!question) return;
      try {
        question.answer = await ask(question.version);
        wake(name);
      } catch (error) {
        if (!question.failure) wake(name);
        question.failure = error;
      }
    });
  }

  /** An answer serves once, and only the version that asked. A failure is thrown until a later try succeeds. */
  answerFor(version: BiosVersion): T | undefined {
    const { name, resourceVersion } = version.metadata;
    const earlier = this.#questions.get(name);
    const current = earlier?.version.metadata.resourceVersion === resourceVersion;
    if (current && earlier.answer) {
      this.forget(name);
      return earlier.answer;
    }
    if (current && !earlier.failure) return undefined;
    if (!current) this.#questions.set(name, { version });
    this.#enqueue(version);
    if (current) throw earlier.failure;
  }

  forget(name: string): void {
    this.#questions.delete(name);
  }
}
