import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { Queue } from './queue.ts';

export function queueMetrics(registry: Registry) {
  const common = { labelNames: ['queue'] as const, registers: [registry] };
  const queues = new Map<string, Queue>();
  new Gauge({
    name: 'instar_queue_depth',
    help: 'Keys that wait for a worker.',
    ...common,
    collect() {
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
