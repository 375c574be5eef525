import { unless } from '../../kube/client.ts';
import { keyOf, same } from '../../kube/objects.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { hasStatus } from '../../kube/transport.ts';
import type { Why } from '../../rollout/target.ts';
import type { Operation, TargetReport } from '../kinds/brood-operation.ts';
import { type Controller, controllers } from '../kinds/controller.ts';
import { provisioningDefaults } from '../kinds/defaults.ts';
import type { Claim } from '../kinds/release.ts';
import type { Fleet } from '../profiles/fleet.ts';
import { Checks } from './checks.ts';
import { newClaim } from './claims.ts';
import { type Act, decide } from './decide.ts';
import { recordHalts } from './halts.ts';
import { inLanes } from './lanes.ts';
import type { Ledger } from './ledger.ts';
import { selectionAfter } from './offers.ts';
import { isSettled, judged, statusIn, summaryOf, type Verdict } from './report.ts';
import type { Sources } from './sources.ts';
import { onFleetChange } from './triggers.ts';

/** Makes all of the operations' writes to controllers. */
export function startDispatch(runtime: Runtime, fleet: Fleet, sources: Sources, ledger: Ledger): () => void {
  const { client } = runtime;

  function swap(controller: Controller, claim: Partial<Claim>): Promise<Controller> {
    const release = { ...controller.status?.release, ...claim } as Claim;
    return client.updateStatus(controllers, controller, { ...controller.status, release });
  }

  async function claim(
    operation: Operation,
    controller: Controller,
    report: TargetReport,
  ): Promise<Verdict | undefined> {
    const checks = new Checks(operation, sources, new Date());
    const { applied } = controller.status ?? {};
    const fixed = operation.status?.revisions?.[report.revisionIndex ?? -1];
    const verdict = await checks.atItsTurn(controller, fixed && (await sources.revisions.get(fixed.digest)));
    const revision = fixed ?? (applied && { ...applied, digest: applied.revision });
    // A large batch takes a while, in which somebody may suspend the operation or turn the dial.
    const unchanged = fleet.operations.get(operation.metadata)?.metadata.generation === operation.metadata.generation;
    if (verdict || !revision || !unchanged || checks.whileWaiting(controller, fixed)) return verdict;
    const release = newClaim(operation, controller, revision, new Date());
    await client.updateStatus(controllers, controller, { ...controller.status, release });
  }

  async function move(operation: Operation, controller: Controller): Promise<void> {
    const { version, profileRef = null } = selectionAfter(controller, operation.spec.action);
    const { resourceVersion } = controller.metadata;
    try {
      await client.patch(controllers, controller.metadata, {
        metadata: { resourceVersion },
        spec: { version, profileRef },
      });
    } catch (error) {
      if (!hasStatus(error, 400, 403, 422)) throw error;
      await swap(controller, { withdrawn: `spec.version could not be written: ${(error as Error).message}` });
    }
  }

  /** Gives a verdict when a target that was about to start must not. */
  async function perform(operation: Operation, act: Act): Promise<Verdict | undefined> {
    const { controller } = act;
    if (act.do === 'claim') return claim(operation, controller, act.report);
    if (act.do === 'move') await move(operation, controller);
    if (act.do === 'withdraw') await swap(controller, { withdrawn: act.why });
    if (act.do === 'relapse') {
      const message = `It became ${controller.status?.phase} during the soak.`;
      await swap(controller, { state: 'Relapsed', reason: 'SoakFailed', message, since: new Date().toISOString() });
    }
  }

  /** The cache goes on answering when its watch is refused or lags, and the dial may have been turned meanwhile. */
  async function policyInDoubt(): Promise<Why | undefined> {
    const because = (cause: string) => ({
      reason: 'PolicyUnreadable',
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

  async function reconcile(key: string): Promise<Date | undefined> {
    const operation = ledger.get(key);
    if (!operation?.status?.startedAt || isSettled(operation)) return;
    const { acts, halts, status, lookAgainAt } = decide(operation, sources, new Date());
    await recordHalts(client, sources, halts, key);
    const doubt = status?.automatic && acts.some((act) => act.do === 'claim') && (await policyInDoubt());
    if (doubt) {
      ledger.note(operation, statusIn('Running', doubt, { ...operation, status }, new Date()));
      return new Date(Date.now() + 2000);
    }
    const verdicts = new Map<string, Verdict | undefined>();
    let stale = false;
    await inLanes(acts, async (act) => {
      const verdict = await perform(operation, act).catch((error) => {
        stale = true;
        return unless(404, 409)(error);
      });
      if (verdict) verdicts.set(keyOf(act.controller.metadata), verdict);
    });
    // An operation does not end until what it withdraws is withdrawn.
    if (status && !(stale && status.finishedAt)) {
      const targets = (status.targets ?? []).map((report) => {
        const verdict = verdicts.size > 0 && verdicts.get(keyOf(report));
        return verdict ? judged(report, verdict) : report;
      });
      ledger.note(operation, { ...status, targets, summary: summaryOf(targets) });
    }
    return acts.length > 0 ? new Date() : lookAgainAt;
  }

  // One worker, so that two operations cannot both take the last place in a zone.
  const queue = runtime.queue('brood-dispatch', reconcile, 1);
  const open = fleet.operations.index((operation) => [isSettled(operation) ? undefined : 'open']);
  const lookAtAll = (): void => {
    for (const { metadata } of open('open')) queue.add(keyOf(metadata));
  };
  onFleetChange(fleet, lookAtAll);
  return lookAtAll;
}
