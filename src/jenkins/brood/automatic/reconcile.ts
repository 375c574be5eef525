import type { Recorder } from '../../../history/recorder.ts';
import { onLastingFailure, stalledBy } from '../../../kube/failing.ts';
import { writeAll } from '../../../kube/lanes.ts';
import type { Runtime } from '../../../kube/runtime.ts';
import { isBarred } from '../../../kube/transport.ts';
import type { Fleet } from '../../fleet.ts';
import { AUTOMATIC_LABEL, type Operation, operations } from '../../kinds/brood-operation.ts';
import { isAutomatic } from '../../policy/policy.ts';
import { isInProgress } from '../claims.ts';
import { prune } from '../prune.ts';
import { isSettled } from '../status.ts';
import { type NextOperation, nextOperation } from './decide.ts';
import type { AutomaticNews } from './defaults.ts';
import { pruneHalts } from './halts.ts';

const PREFIX = 'auto-';
const FINGERPRINT = 'instar.dev/fingerprint';
const KEPT_SUCCESSES = 10;
const KEPT_IN_ALL = 50;
/** The due controllers must stay the same this long, so that one edit of a shared bundle makes one operation. */
const QUIET_MS = 500;
/** Statuses that lag, and make no progress for this long, are left to the next operation. */
const STUCK_MS = 15_000;
const LONGEST_WAIT_MS = 120_000;
/** An operation that changed nothing is not filed again in a tight loop. */
const REPEAT_MS = 5000;
const LONGEST_REPEAT_MS = 300_000;

/**
 * Files one automatic operation at a time for the controllers that are due a release. `tell` hears what it may not do.
 * Gives the way to wake it.
 */
export function startAutomatic(
  runtime: Runtime,
  fleet: Fleet,
  history: Recorder,
  tell: (news: AutomaticNews) => void,
): () => void {
  const { client, namespace } = runtime;
  const [lagSince, dueSince, anyDueSince] = [stopwatch(runtime), stopwatch(runtime), stopwatch(runtime)];
  const waitSince = stopwatch(runtime);

  /** Statuses change one by one after a promotion. To file before the last has would cut the waves wrongly. */
  function readyAt({ spec, fingerprint, lag }: NextOperation, filed: Operation[]): number {
    const caughtUp = lagSince(lag) + (lag ? STUCK_MS : 0);
    const quiet = Math.min(Math.max(caughtUp, dueSince(fingerprint) + QUIET_MS), anyDueSince(!spec) + LONGEST_WAIT_MS);
    const [last, ...earlier] = filed.filter(({ metadata }) => metadata.annotations?.[FINGERPRINT] === fingerprint);
    const pause = Math.min(REPEAT_MS * 2 ** earlier.length, LONGEST_REPEAT_MS);
    return Math.max(quiet, last?.status?.finishedAt ? Date.parse(last.status.finishedAt) + pause : 0);
  }

  async function reconcile(): Promise<Date | undefined> {
    const filed = fleet.operations
      .list()
      .filter((operation) => isAutomatic(operation, fleet))
      .sort((a, b) => b.metadata.name.localeCompare(a.metadata.name));
    await pruneHalts(client, fleet, runtime.now());
    if (!filed.every(isSettled)) return void anyDueSince(true);
    const successes = filed.filter(({ status }) => status?.phase === 'Succeeded');
    const old = new Set([...successes.slice(KEPT_SUCCESSES), ...filed.slice(KEPT_IN_ALL)]);
    // One that history cannot take yet stays, and keeps no other from being filed.
    await writeAll([...old].map((operation) => () => prune(runtime, history, operation)));

    // What a deleted operation took down still counts against the budget.
    const claimed = fleet.controllers.list().filter(isInProgress);
    if (claimed.some(({ status }) => status?.release?.operation.startsWith(`${namespace}/${PREFIX}`))) return;

    const now = runtime.now();
    const due = nextOperation(fleet, now);
    const lasting = waitSince(due.waitsFor) + STUCK_MS <= now.getTime();
    tell({ deferred: due.deferred, waitsFor: lasting ? due.waitsFor : undefined });
    const at = new Date(readyAt(due, filed));
    // A wait must be told of, and can end by a change of conditions, which wakes nothing.
    if (!due.spec) return due.waitsFor ? new Date(now.getTime() + STUCK_MS) : due.retryAt;
    if (at > now) return at;
    const name = nextName(fleet.operations.list().filter(({ metadata }) => metadata.namespace === namespace));
    await client.create(operations, {
      metadata: {
        namespace,
        name,
        labels: { [AUTOMATIC_LABEL]: 'true' },
        annotations: { [FINGERPRINT]: due.fingerprint },
      },
      spec: due.spec,
    });
  }

  async function explained(): Promise<Date | undefined> {
    const again = await reconcile().catch((error) => {
      if (isBarred(error)) tell({ refusal: error.message });
      throw error;
    });
    tell({ refusal: undefined, stall: undefined });
    return again;
  }

  const stall = (_: string, error: unknown): void => tell({ stall: isBarred(error) ? undefined : stalledBy(error) });
  const queue = runtime.queue('brood-automatic', onLastingFailure(explained, stall), 1);
  return () => queue.add('fleet');
}

/** A create that timed out, or a deposed leader's, can still land. Numbered, it meets the one that took its place. */
function nextName(existing: Operation[]): string {
  const numbers = existing.map(({ metadata }) =>
    Number(new RegExp(`^${PREFIX}(\\d{6})$`).exec(metadata.name)?.[1] ?? 0),
  );
  return PREFIX + String(Math.max(0, ...numbers) + 1).padStart(6, '0');
}

/** Tells since when it has been given the same value. */
function stopwatch({ now }: Runtime): (value: unknown) => number {
  let last: { value: unknown; since: number } | undefined;
  return (value) => {
    if (!last || last.value !== value) last = { value, since: now().getTime() };
    return last.since;
  };
}
