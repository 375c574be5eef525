import type { Client } from '../../kube/client.ts';
import { isRefusal } from '../../kube/transport.ts';
import type { Operation, TargetReport } from '../kinds/brood-operation.ts';
import { type Controller, controllers } from '../kinds/controller.ts';
import type { Claim } from '../kinds/release.ts';
import { Checks } from './checks.ts';
import { newClaim } from './claims.ts';
import type { Act } from './decide.ts';
import { selectionAfter } from './offers.ts';
import { turnedDown, type Verdict } from './report.ts';
import type { Sources } from './sources.ts';

/**
 * Writes one act to its controller by compare-and-swap. It gives a verdict if a target must not start after all, as
 * when an admission policy refuses the writes to it for good, which must not stop the others.
 */
export function performer(
  client: Client,
  sources: Sources,
): (operation: Operation, act: Act) => Promise<Verdict | undefined> {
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
    const unchanged = sources.operations.get(operation.metadata)?.metadata.generation === operation.metadata.generation;
    if (verdict || !revision || !unchanged || checks.whileWaiting(controller, fixed)) return verdict;
    const release = newClaim(operation, controller, revision, new Date());
    try {
      await client.updateStatus(controllers, controller, { ...controller.status, release });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return turnedDown('ClaimRefused', `Its status could not be written: ${error.message}`);
    }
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
      if (!isRefusal(error)) throw error;
      const message = `spec.version could not be written: ${error.message}`;
      await swap(controller, { state: 'Failed', reason: 'MoveRefused', message, since: new Date().toISOString() });
    }
  }

  return async (operation, act) => {
    const { controller } = act;
    if (act.do === 'claim') return claim(operation, controller, act.report);
    if (act.do === 'move') await move(operation, controller);
    if (act.do === 'withdraw') await swap(controller, { withdrawn: act.why });
    if (act.do === 'relapse') {
      const message = `It became ${controller.status?.phase} during the soak.`;
      await swap(controller, { state: 'Relapsed', reason: 'SoakFailed', message, since: new Date().toISOString() });
    }
  };
}
