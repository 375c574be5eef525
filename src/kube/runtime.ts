import type { Logger } from 'pino';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { Activity } from './activity.ts';
import { Caches } from './caches.ts';
import type { Client, ClientOptions } from './client.ts';
import { Queue, type Reconcile } from './queue.ts';
import { hasStatus } from './transport.ts';

export interface RuntimeOptions {
  client: Client;
  log: Logger;
  signal: AbortSignal;
  /** The operator's own. */
  namespace: string;
  metrics: Registry;
  queueMetrics: QueueMetrics;
  activity: Activity;
  /** Throws unless this process is sure to hold the lease. */
  fence: () => void;
}

/** What the reconcilers of one half share. They declare their caches and queues, and `start` sets them going. */
export class Runtime extends Caches {
  readonly namespace: string;
  readonly metrics: Registry;
  readonly activity: Activity;
  /** Every write to Kubernetes passes it. Call it, too, right before changing anything outside. */
  readonly fence: () => void;
  /** The API server's time. Whatever is saved, judged or returned to a queue is by this clock. */
  readonly now: () => Date;
  /** When this process took the work over. */
  startedAt = Number.POSITIVE_INFINITY;
  /** For the half's history, which must see what a write is about to wipe out, and is written last. */
  beforeChange: ClientOptions['beforeChange'];
  afterStop?: () => Promise<void>;
  readonly #queues = new Set<Queue>();
  readonly #measured: QueueMetrics;

  constructor({ client, log, signal, namespace, metrics, queueMetrics, activity, fence }: RuntimeOptions) {
    super(client.with({ fence, beforeChange: (...write) => this.beforeChange?.(...write) }), log, signal);
    this.namespace = namespace;
    this.metrics = metrics;
    this.activity = activity;
    this.fence = fence;
    this.now = client.transport.clock.now;
    this.#measured = queueMetrics;
  }

  /** A queue that holds its keys until the start. */
  queue(name: string, reconcile: Reconcile, workers = 4): Queue {
    const { queues, seconds, errors } = this.#measured;
    const measured: Reconcile = async (key) => {
      const done = seconds.startTimer({ queue: name });
      try {
        return await reconcile(key);
      } catch (err) {
        // A conflict only means that the read was stale.
        const level = hasStatus(err, 409) || this.signal.aborted ? 'debug' : 'error';
        if (level === 'error') errors.inc({ queue: name });
        this.log[level]({ queue: name, key, err }, 'reconcile failed');
        throw err;
      } finally {
        done();
      }
    };
    const queue = new Queue(measured, workers, this.now);
    queues.set(name, queue);
    this.#queues.add(queue);
    return queue;
  }

  /** Forgets an idle queue, and its metrics. */
  dropQueue(name: string): void {
    const { queues, seconds, errors } = this.#measured;
    this.#queues.delete(queues.get(name) as Queue);
    queues.delete(name);
    for (const metric of [seconds, errors]) metric.remove({ queue: name });
  }

  start(): void {
    this.startedAt = this.now().getTime();
    for (const queue of this.#queues) queue.start();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#queues].map((queue) => queue.stop()));
    await this.afterStop?.();
  }
}

export function queueMetrics(registry: Registry) {
  const common = { labelNames: ['queue'] as const, registers: [registry] };
  const queues = new Map<string, Queue>();
  new Gauge({
    name: 'instar_queue_depth',
    help: 'Keys that wait for a worker.',
    ...common,
    collect() {
      this.reset();
      for (const [queue, { depth }] of queues) this.set({ queue }, depth);
    },
  });
  return {
    queues,
    seconds: new Histogram({ name: 'instar_reconcile_seconds', help: 'Time taken by reconciles.', ...common }),
    errors: new Counter({ name: 'instar_reconcile_errors_total', help: 'Reconciles that failed.', ...common }),
  };
}

export type QueueMetrics = ReturnType<typeof queueMetrics>;
