import { setTimeout as sleep } from 'node:timers/promises';
import type { Leadership } from './lease.ts';
import { Runtime, type RuntimeOptions } from './runtime.ts';

/** How long running reconciles may go on after SIGTERM. Any of them can be finished by the next leader. */
const GRACE_MS = 1000;

/** Waits to be elected, then runs what `declare` sets up until the signal ends it. Throws if the lease is lost. */
export async function lead(
  leadership: Leadership,
  options: Omit<RuntimeOptions, 'fence'>,
  declare: (runtime: Runtime) => Promise<void>,
): Promise<void> {
  const { log, signal } = options;
  await leadership.acquire(signal);
  if (!leadership.held) return;
  log.info('leading');
  const fence = () => {
    if (!leadership.held) throw new Error('The lease has run out.');
  };
  const runtime = new Runtime({ ...options, fence });
  const kept = leadership.keep(signal);
  const started = declare(runtime).then(() => runtime.start());
  try {
    await Promise.race([kept, started.then(() => log.info('reconciling')).then(() => kept)]);
    if (!signal.aborted) fence();
    await Promise.race([runtime.stop(), sleep(GRACE_MS)]).catch(() => {});
  } finally {
    await leadership.release().catch((err) => log.warn({ err }, 'lease not released'));
  }
}
