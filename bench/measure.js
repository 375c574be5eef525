import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { Caches } from '../dist/kube/caches.js';
import { until } from '../dist/sandbox/process.js';

/** Prints a figure beside its target. A miss makes the run exit with 1. */
export function report(name, figure, target, met) {
  console.log(`${met ? 'met   ' : 'MISSED'}  ${name}: ${figure} (target: ${target})`);
  if (!met) process.exitCode = 1;
}

export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export const range = (length) => Array.from({ length }, (_, index) => index);

export const eventually = (what, probe) => until(what, probe, 10 * 60_000);

/** Watches the cluster while `work` runs. */
export async function watching(sandbox, work) {
  const stop = new AbortController();
  try {
    return await work(new Caches(sandbox.client, pino({ level: 'error' }), stop.signal));
  } finally {
    stop.abort();
  }
}

export function cpuSeconds(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

/** `VmRSS` now, or `VmHWM` at its peak. */
export function megabytes(pid, field) {
  return (readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s*(\\d+)`)[1] * 1024) / 1e6;
}

export const fleetWrites = (sandbox) => sandbox.writes().filter((write) => !write.includes(' leases '));

/** Resolves once the operator has written nothing but its Lease for five seconds. */
export async function settled(sandbox) {
  for (let before = -1, now = 0; now !== before; now = fleetWrites(sandbox).length) {
    before = now;
    await sleep(5000);
  }
}
