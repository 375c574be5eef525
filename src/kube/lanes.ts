/** Maps many items, a few at a time. After a failure it starts no more, and throws once those under way have ended. */
export async function inLanes<T, R>(items: readonly T[], work: (item: T) => Promise<R>, lanes = 16): Promise<R[]> {
  const waiting = items.entries();
  const results: R[] = [];
  const failures: unknown[] = [];
  const lane = async (): Promise<void> => {
    for (const [index, item] of waiting) {
      if (failures.length > 0) return;
      try {
        results[index] = await work(item);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(lanes, items.length) }, lane));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** Makes every write, a few at a time, and returns the errors. One that is refused stops no other. */
export async function writeAll(writes: (() => Promise<unknown>)[]): Promise<unknown[]> {
  const errors: unknown[] = [];
  await inLanes(writes, (write) => write().catch((error) => errors.push(error)));
  return errors;
}
