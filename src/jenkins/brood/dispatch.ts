import { setTimeout as sleep } from 'node:timers/promises';
import { unless } from '../../kube/client.ts';
import { writeAll } from '../../kube/lanes.ts';
import type { LateClaims } from '../../kube/late-claims.ts';
import { keyOf, same } from '../../kube/objects.ts';
import type { Queue } from '../../kube/queue.ts';
import type { Runtime } from '../../kube/runtime.ts';
import type { Why } from '../../rollout/target.ts';
import type { Fleet } from '../fleet.ts';
import { STARTED_LABEL } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import { provisioningDefaults } from '../kinds/defaults.ts';
import { act } from './act.ts';
import { recordHalts } from './automatic/halts.ts';
import { decide, isDecisive } from './decide.ts';
import { isHindered, operationQueue, POLICY_UNREADABLE, save } from './reconcile.ts';
import { StartRateLimiter } from './start-rate-limiter.ts';
import { isSettled, statusIn, summaryOf, type TargetResult, withResult } from './status.ts';

/** A controller that is gone stays in the cache until the watch says so. */
const STALE_MS = 50;
/** One worker serves every tenant, so a claim whose plugin list waits for the parser is left for a later pass. */
const PARSER_PATIENCE_MS = 100;

class StillParsing extends Error {}

/** Makes all of the operations' writes to controllers, and saves what no claim records. */
export function startDispatch(runtime: Runtime, fleet: Fleet, lateClaims: LateClaims<Controller>): Queue {
  const { client, now } = runtime;
  const limiter = new StartRateLimiter();
  const giveUp = (): Promise<never> => sleep(PARSER_PATIENCE_MS).then(() => Promise.reject(new StillParsing()));
  const sources: Fleet = { ...fleet, bundlePins: (ref) => Promise.race([fleet.bundlePins(ref), giveUp()]) };
  const after = (ms: number): Date => new Date(now().getTime() + ms);

  async function dispatch(key: string): Promise<Date | undefined> {
    const operation = fleet.operations.get(key);
    if (!operation?.status?.startedAt || !operation.metadata.labels?.[STARTED_LABEL] || isSettled(operation)) return;
    const { acts, halts, status, lookAgainAt } = decide(operation, fleet, now());
    await recordHalts(client, fleet, halts, key, now());
    const claiming = acts.some((each) => each.do === 'claim');
    const doubt = claiming && status?.automatic && (await policyInDoubt(runtime, fleet));
    if (doubt) {
      await save(runtime, fleet, operation, statusIn('Running', doubt, { ...operation, status }, now()));
      return after(2000);
    }

    const results = new Map<string, TargetResult>();
    let stale = false;
    const due = acts.filter((each) => each.do !== 'claim' || limiter.take());
    const errors = await writeAll(
      due.map((each) => async () => {
        const result = await act(runtime, sources, lateClaims, operation, each).catch((error) => {
          stale = true;
          return error instanceof StillParsing ? undefined : unless(404, 409)(error);
        });
        if (result) results.set(keyOf(each.controller.metadata), result);
      }),
    );
    if (errors.length > 0) throw errors[0];
    // An operation does not end until what it withdraws is withdrawn.
    if (status && !(stale && status.finishedAt)) {
      const targets = (status.targets ?? []).map((report) => {
        const result = results.size > 0 && results.get(keyOf(report));
        return result ? withResult(report, result) : report;
      });
      const next = { ...status, targets, summary: summaryOf(targets) };
      if (isDecisive(operation, next) || isHindered(operation)) await save(runtime, fleet, operation, next);
    }
    return acts.length > 0 ? after(Math.max(stale ? STALE_MS : 0, limiter.waitMs)) : lookAgainAt;
  }

  // One worker, so that two operations cannot both take the last place in a zone.
  return operationQueue(runtime, fleet, 'brood-dispatch', dispatch, 1);
}

/** The cache goes on answering when its watch is refused or lags, and the dial may have been turned meanwhile. */
async function policyInDoubt({ client }: Runtime, fleet: Fleet): Promise<Why | undefined> {
  const because = (cause: string): Why => ({
    reason: POLICY_UNREADABLE,
    message: `Nothing starts until ProvisioningDefaults can be read: ${cause}`,
  });
  const cached = fleet.defaults.get('default');
  try {
    const live = await client.get(provisioningDefaults, { name: 'default' });
    return same(live?.spec, cached?.spec) ? undefined : because('its last edit has yet to arrive.');
  } catch (error) {
    return because((error as Error).message);
  }
}
