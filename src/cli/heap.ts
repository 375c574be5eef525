import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { MiB } from '../text/encoding.ts';

const LARGE_HEAP = 192 * MiB;

/** V8 would let the heap grow to four times what is live, and nearly all of ours is long-lived caches. */
export const keepHeapSmall = (): void => setFlagsFromString('--heap-growing-percent=20');

/**
 * Cached objects that are replaced leave a third of the heap as gaps. Closing them costs up to a fifth more processor
 * time, which only a large fleet repays.
 */
export function compactHeapOnceLarge(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().total_heap_size < LARGE_HEAP) return;
    setFlagsFromString('--optimize-for-size');
    clearInterval(timer);
  }, 2000).unref();
}
