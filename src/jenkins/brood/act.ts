import { CAME_LATE, type LateClaims } from '../../kube/late-claims.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { isRefusal } from '../../kube/transport.ts';
import { type Operation, rehearses, type TargetReport } from '../kinds/brood-operation.ts';
import { type Controller, controllers } from '../kinds/controller.ts';
import { type Claim, selectionAfter } from '../kinds/release.ts';
import { moveOf, newClaim } from './claims.ts';
import type { Act } from './decide.ts';
import { Eligibility } from './eligibility.ts';
import { withClaim } from './rehearsals.ts';
import type { Sources } from './sources.ts';
import { failedPrecheck, type TargetResult } from './status.ts';

/**
 * Writes one act to its controller by compare-and-swap. It gives a result if a target must not start after all, as
 * when an admission policy refuses the writes to it for good, which must not stop the others.
 */
export async function act(
  runtime: Runtime,
  sources: Sources,
  lateClaims: LateClaims<Controller>,
  operation: Operation,
  step: Act,
): Promise<TargetResult | undefined> {
  const { controller } = step;
  const { uid } = operation.metadata;
  if (step.do === 'claim')
    return lateClaims.send(controller, uid, () => claim(runtime, sources, operation, controller, step.report));
  if (step.do === 'move' && lateClaims.has(controller, uid)) await amend(runtime, controller, { postponed: CAME_LATE });
  else if (step.do === 'move') await move(runtime, operation, controller);
  if (step.do === 'withdraw') await amend(runtime, controller, { withdrawn: step.why });
  if (step.do === 'postpone') await amend(runtime, controller, { postponed: step.why });
  if (step.do === 'recheck')
    await amend(runtime, controller, { soak: { ...controller.status?.release?.soak, recheck: true } });
  if (step.do === 'relapse') {
    const message = `It became ${controller.status?.phase} during the soak.`;
    const since = runtime.now().toISOString();
    await amend(runtime, controller, { state: 'Relapsed', reason: 'SoakFailed', message, since });
  }
}

async function claim(
  { client, now }: Runtime,
  sources: Sources,
  operation: Operation,
  controller: Controller,
  report: TargetReport,
): Promise<TargetResult | undefined> {
  const eligibility = new Eligibility(operation, sources, now());
  const { applied } = controller.status ?? {};
  const fixed = operation.status?.revisions?.[report.revisionIndex ?? -1];
  const result = await eligibility.atItsTurn(controller, fixed && (await sources.revisions.get(fixed.digest)));
  const revision = fixed ?? (applied && { ...applied, digest: applied.revision });
  // A large batch takes a while, in which somebody may suspend the operation or turn the dial.
  const unchanged = sources.operations.get(operation.metadata)?.metadata.generation === operation.metadata.generation;
  const stillEligible = !new Eligibility(operation, sources, now()).whileWaiting(controller, fixed);
  if (result || !revision || !unchanged || !stillEligible) return result;
  const claimed = rehearses(operation)
    ? { rehearsals: withClaim(operation, controller, revision, now()) }
    : { release: newClaim(operation, controller, revision, now()) };
  try {
    await client.updateStatus(controllers, controller, { ...controller.status, ...claimed });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return failedPrecheck('ClaimRefused', `Its status could not be written: ${error.message}`);
  }
}

async function move(runtime: Runtime, operation: Operation, controller: Controller): Promise<void> {
  const { version, profileRef = null } = selectionAfter(controller.spec, moveOf(operation.spec.action));
  const patch = { metadata: { resourceVersion: controller.metadata.resourceVersion }, spec: { version, profileRef } };
  try {
    await runtime.client.patch(controllers, controller.metadata, patch);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const message = `spec.version could not be written: ${error.message}`;
    const since = runtime.now().toISOString();
    await amend(runtime, controller, { state: 'Failed', reason: 'MoveRefused', message, since });
  }
}

async function amend({ client }: Runtime, controller: Controller, change: Partial<Claim>): Promise<void> {
  const release = controller.status?.release;
  await client.updateStatus(controllers, controller, {
    ...controller.status,
    release: release && { ...release, ...change },
  });
}
