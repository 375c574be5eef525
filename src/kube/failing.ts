import type { Client } from './client.ts';
import { type Condition, condition, conditionOf, observed } from './conditions.ts';
import type { KubeObject, Resource } from './objects.ts';
import type { Reconcile } from './queue.ts';
import { hasStatus } from './transport.ts';

/** With the queue's backoff, a few seconds. */
const FAILURES = 6;
export const STALLED = 'Stalled';

/**
 * Puts an error that nobody foresaw, once it has lasted, in the object's conditions rather than in the log alone.
 * `objectOf` should give only objects whose conditions the next good pass will write afresh.
 */
export function explainFailures<T extends KubeObject & { status?: { conditions?: Condition[] } }>(
  client: Client,
  resource: Resource<T>,
  objectOf: (key: string) => T | undefined,
  reconcile: Reconcile,
): Reconcile {
  const streaks = new Map<string, number>();

  async function explain(object: T | undefined, error: unknown): Promise<void> {
    if (!object || conditionOf(object, STALLED)) return;
    const message = `Instar keeps trying, and fails: ${error instanceof Error ? error.message : error}`;
    const others = object.status?.conditions?.filter(({ type }) => type !== 'Ready') ?? [];
    const { conditions } = observed(object, [
      condition('Ready', 'Unknown', STALLED, message),
      condition(STALLED, true, STALLED, message),
    ]);
    await client.updateStatus(resource, object, { ...object.status, conditions: [...conditions, ...others] });
  }

  return async (key) => {
    try {
      const again = await reconcile(key);
      streaks.delete(key);
      return again;
    } catch (error) {
      if (hasStatus(error, 409)) throw error;
      const streak = (streaks.get(key) ?? 0) + 1;
      streaks.set(key, streak);
      // Not at every failure: the write brings the next pass at once, and would defeat the backoff.
      if (streak % FAILURES === 0) await explain(objectOf(key), error).catch(() => {});
      throw error;
    }
  };
}
