import { keyOf } from '../../kube/objects.ts';
import { type Plan, plan } from '../../rollout/plan.ts';
import type { Target, TargetState } from '../../rollout/target.ts';
import type { Operation, TargetReport } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import { existing, notFound } from './admit.ts';
import type { Checks } from './checks.ts';
import { claimBy, isDoomed, isInProgress, verdictOf } from './claims.ts';
import { judged, skipped } from './report.ts';
import { executionOf, type Request, type Sources } from './sources.ts';

/** One target as it stands. */
export interface Standing {
  id: string;
  report: TargetReport;
  controller?: Controller;
  /** Pending, and kept from starting by something other than the plan. */
  blocked?: boolean;
  freeAt?: Date;
}

/** The claim is the record; the report counts only where there is no claim of ours. */
export function standingOf(report: TargetReport, operation: Operation, sources: Sources, checks: Checks): Standing {
  const id = keyOf(report);
  const controller = existing(sources, report);
  const claim = claimBy(operation, controller);
  if (claim) return { id, controller, report: judged(report, verdictOf(claim, checks.automatic)) };
  if (report.state === 'Dispatched') {
    return { id, controller, report: judged(report, skipped('Deleted', 'The Controller was deleted meanwhile.')) };
  }
  if (report.state !== 'Pending') return { id, controller, report };
  if (!controller) return { id, report: judged(report, notFound) };
  const verdict = checks.whileWaiting(controller, operation.status?.revisions?.[report.revisionIndex ?? -1]);
  if (!verdict) return { id, controller, report };
  const blocked = verdict.state === 'Pending';
  return { id, controller, report: judged(report, verdict), blocked, freeAt: checks.holdOn(controller)?.until };
}

export function planFor(request: Request, standings: Standing[], sources: Sources, now: Date): Plan {
  const targets = standings.map(({ id, report, controller, blocked }): Target => {
    const claim = claimBy(request, controller);
    const phase = controller?.status?.phase;
    // One that its owner has stopped, or that another operation has taken, says nothing about this release.
    const telling = claim && controller?.spec.powerState !== 'Stopped' && phase !== 'Stopped';
    return {
      id,
      wave: report.wave,
      labels: controller?.metadata.labels,
      state: blocked ? 'blocked' : plannerState(report),
      doomed: claim && isDoomed(claim) && !report.excused,
      finishedAt: report.finishedAt === undefined ? undefined : new Date(report.finishedAt),
      healthy: telling ? phase === 'Connected' : undefined,
    };
  });
  const downElsewhere = sources.controllers
    .list()
    .filter((controller) => isInProgress(controller) && !claimBy(request, controller))
    .map(({ metadata }) => ({ id: keyOf(metadata), labels: metadata.labels }));
  return plan({
    targets,
    downElsewhere,
    execution: executionOf(request, sources),
    suspended: request.spec.suspend,
    now,
  });
}

function plannerState({ state, reason, excused }: TargetReport): TargetState {
  if (state === 'Pending') return 'pending';
  if (state === 'Dispatched') return 'running';
  if (state === 'Skipped' || excused || reason === 'UpToDate') return 'skipped';
  return state === 'Failed' ? 'failed' : 'succeeded';
}
