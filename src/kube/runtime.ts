import type { Logger } from 'pino';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { Activity } from './activity.ts';
import { Caches } from './caches.ts';
import type { Client } from './client.ts';
import { Queue, type Reconcile } from './queue.ts';
import { hasStatus } from './transport.ts';

export interface RuntimeOptions {
  client: Client;
  log: Logger;
  signal: AbortSignal;
  /** The operator's own. */
  namespace: string;
  metrics: Registry;
  /** Throws once the lease may have run out. */
  fence: () => void;
}

/** What the leader's reconcilers share. They declare their caches and queues, and `start` sets them going. */
export class Runtime extends Caches {
  readonly namespace: string;
  readonly metrics: Registry;
  readonly activity: Activity;
  /** Every write to Kubernetes passes it. Call it, too, right before changing anything outside. */
  readonly fence: () => void;
  readonly #queues = new Map<string, Queue>();
  readonly #seconds: Histogram<'queue'>;
  readonly #errors: Counter<'queue'>;
  #journalRead?: Promise<void>;

  constructor({ client, log, signal, namespace, metrics, fence }: RuntimeOptions) {
    super(client.with({ fence }), log, signal);
    this.namespace = namespace;
    this.metrics = metrics;
    this.fence = fence;
    this.activity = new Activity(client.with({ fence }), log, namespace);
    const common = { labelNames: ['queue'] as const, registers: [metrics] };
    const queues = this.#queues;
    this.#seconds = new Histogram({ name: 'instar_reconcile_seconds', help: 'Time taken by reconciles.', ...common });
    this.#errors = new Counter({ name: 'instar_reconcile_errors_total', help: 'Reconciles that failed.', ...common });
    new Gauge({
      name: 'instar_queue_depth',
      help: 'Keys that wait for a worker.',
      ...common,
      collect() {
        for (const [queue, { depth }] of queues) this.set({ queue }, depth);
      },
    });
  }

  /** A queue that holds its keys until every cache has synced. */
  queue(name: string, reconcile: Reconcile, workers = 4): Queue {
    const queue = new Queue(async (key) => {
      const done = this.#seconds.startTimer({ queue: name });
      try {
        return await reconcile(key);
      } catch (err) {
        // A conflict only means that the read was stale.
        const level = hasStatus(err, 409) || this.signal.aborted ? 'debug' : 'error';
        if (level === 'error') this.#errors.inc({ queue: name });
        this.log[level]({ queue: name, key, err }, 'reconcile failed');
        throw err;
      } finally {
        done();
      }
    }, workers);
    this.#queues.set(name, queue);
    return queue;
  }

  /** Starts the queues that are declared so far. */
  async start(): Promise<void> {
    this.#journalRead ??= this.activity.start();
    await Promise.all([this.synced(), this.#journalRead]);
    for (const queue of this.#queues.values()) queue.start();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.stop()));
    await this.activity.stop();
  }
}
