import { keyOf } from '../../kube/objects.ts';
import {
  type FixedRevision,
  isFinished,
  type Operation,
  type OperationSpec,
  type TargetReport,
} from '../kinds/brood-operation.ts';
import { type Controller, drainSecondsOf, isReleasing } from '../kinds/controller.ts';
import {
  type BlueprintRef,
  type Claim,
  hasMoved,
  hasSoaked,
  isOver,
  isPostponed,
  type Selection,
} from '../kinds/release.ts';
import { executionOf, type Request } from '../policy/policy.ts';
import { memo, type Sources } from './sources.ts';
import { isSettled, type TargetResult, waits } from './status.ts';

const DEFAULT_BOOT_SECONDS = 1800;

export function claimBy(
  { metadata }: Request,
  controller: Controller | undefined,
): Claim | undefined {
  const claim = controller?.status?.release;
  return claim?.operationUID === metadata.uid ? claim : undefined;
}

/** The UIDs of the operations whose claims on it have yet to be acted on. */
export const claimantsOf = ({ status }: Controller): (string | undefined)[] =>
  [status?.release, status?.rehearsals?.at(-1)].map((claim) =>
    claim?.state === 'Claimed' ? claim.operationUID : undefined,
  );

export const isInProgress = ({ status }: Controller): boolean => isReleasing(status);

export const isStopped = ({ spec, status }: Controller): boolean =>
  spec.powerState === 'Stopped' || status?.phase === 'Stopped';

/** The release has failed, but the controller is not back yet. */
export const isRollingBack = ({ state }: Claim): boolean =>
  state === 'Relapsed' || state === 'RollingBack';

export function canBeWithdrawn({ state, withdrawn, postponed }: Claim): boolean {
  return !withdrawn && !postponed && (state === 'Claimed' || state === 'Draining');
}

export function newClaim(
  { metadata, spec }: Operation,
  controller: Controller,
  revision: FixedRevision,
  now: Date,
): Claim {
  const seconds = spec.targetTimeoutSeconds ?? drainSecondsOf(controller) + DEFAULT_BOOT_SECONDS;
  return {
    operation: keyOf(metadata),
    operationUID: metadata.uid,
    verb: spec.action.verb as Claim['verb'],
    revision: revision.digest,
    profile: revision.profile,
    ...moveOf(spec.action),
    allowDowngrade: spec.action.verb === 'restore' || spec.action.upgrade?.allowDowngrade,
    snapshot: spec.action.restore?.snapshot,
    allowPluginRemoval: spec.action.allowPluginRemoval,
    deadline: new Date(now.getTime() + seconds * 1000).toISOString(),
    state: 'Claimed',
    since: now.toISOString(),
  };
}

export function revisionIn({ revision, core, profile }: BlueprintRef): FixedRevision {
  return { digest: revision, core, profile };
}

export const moveOf = ({ upgrade }: OperationSpec['action']): Selection => ({
  version: upgrade?.targetVersion,
  profileRef: upgrade?.profileRef,
});

export const needsMove = ({ spec }: Controller, action: OperationSpec['action']): boolean =>
  !hasMoved(spec, moveOf(action));

/** Whether the controller's owner has changed something between two blueprints. */
export function isEdited(from: BlueprintRef | undefined, to: BlueprintRef): boolean {
  return from?.edits !== to.edits || from.selection !== to.selection;
}

/**
 * What a claim says about its target. A failure that may be a shared change's counts against that
 * change, so an owner's edit excuses it only where the operation carries nothing else.
 */
export function resultOf(claim: Claim, soakSeconds: number, ownersAlone: boolean): TargetResult {
  const { state, reason, message, since, soak, to } = claim;
  if (state === 'Skipped') return { state, reason, message };
  if (state === 'Succeeded') {
    if (reason === 'UpToDate') return { state, reason };
    if (soak?.evictedAt && soakSeconds > 0) return { state: 'Dispatched', reason: 'Evicted' };
    return { state, finishedAt: since, soaked: hasSoaked(claim, soakSeconds) || undefined };
  }
  const excused = !to || ownersAlone || undefined;
  if (state === 'Failed') return { state, reason, message, excused };
  return isRollingBack(claim)
    ? { state: 'Dispatched', reason: state, message, excused }
    : { state: 'Dispatched', reason: state };
}

/** Whether the operation that last claimed a controller still needs its claim. */
export function holdsOf(sources: Sources): (controller: Controller) => TargetResult | undefined {
  const reports = memo<Map<string, TargetReport>>();
  const savedReports = (holder: Operation): Map<string, TargetReport> =>
    reports(holder, () => new Map(holder.status?.targets?.map((each) => [keyOf(each), each])));

  function isNeeded(controller: Controller, claim: Claim): boolean {
    if (!isOver(claim)) return true;
    const holder = sources.operations.get(claim.operation);
    if (holder?.metadata.uid !== claim.operationUID || isSettled(holder)) return false;
    const report = savedReports(holder).get(keyOf(controller.metadata));
    if (!report) return false;
    // Until the holder has saved the outcome, only the claim keeps it from rolling it twice.
    if (isPostponed(claim)) return report.state === 'Dispatched';
    if (report.state !== claim.state) return true;
    const soaking = !!report.finishedAt && !report.soaked && !isStopped(controller);
    return soaking && !isFinished(holder) && !!executionOf(holder, sources).soakSeconds;
  }

  return (controller) => {
    const claim = controller.status?.release;
    if (!claim || !isNeeded(controller, claim)) return undefined;
    return waits('HeldElsewhere', `The operation ${claim.operation} holds it.`);
  };
}
