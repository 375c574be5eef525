/** Milliseconds to wait after so many failures in a row: doubling, with jitter. */
export function backoff(failures: number, ceiling: number): number {
  return Math.min(50 * 2 ** failures, ceiling) * (0.5 + Math.random() / 2);
}
