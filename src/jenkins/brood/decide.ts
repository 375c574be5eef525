import { conditionOf } from '../../kube/conditions.ts';
import type { Plan } from '../../rollout/plan.ts';
import type { Why } from '../../rollout/target.ts';
import { haltKey } from '../controllers/halts.ts';
import { isFinished, type Operation, type OperationStatus, type TargetReport } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import { Checks } from './checks.ts';
import { canBeWithdrawn, claimBy, isEdited } from './claims.ts';
import { needsMove } from './offers.ts';
import { judged, type Phase, skipped, statusIn, summaryOf } from './report.ts';
import { executionOf, type Sources } from './sources.ts';
import { planFor, type Standing, standingOf } from './standings.ts';

export type Act =
  | { do: 'claim'; controller: Controller; report: TargetReport }
  | { do: 'move'; controller: Controller }
  | { do: 'withdraw'; controller: Controller; why: string }
  | { do: 'relapse'; controller: Controller };

export interface Decision {
  acts: Act[];
  /** Changes to record as halted. */
  halts: string[];
  /** True only once the acts and the halts are written. */
  status?: OperationStatus;
  lookAgainAt?: Date;
}

/** What to do next about an operation that has started. No I/O, and no clock of its own. */
export function decide(operation: Operation, sources: Sources, now: Date): Decision {
  const checks = new Checks(operation, sources, now);
  const standings = (operation.status?.targets ?? []).map((report) => standingOf(report, operation, sources, checks));
  const reporting = (phase: Phase, why: Why, targets: TargetReport[]) =>
    statusIn(phase, why, { ...operation, status: { ...operation.status, targets } }, now);

  const end = (phase: Phase, why: Why, halts: string[] = []): Decision => {
    const untouched = skipped(phase === 'Canceled' ? 'Canceled' : 'Halted');
    const targets = standings.map(({ report }) => (report.state === 'Pending' ? judged(report, untouched) : report));
    const acts = withdrawals(operation, standings, () => why.message);
    return { acts, halts: checks.automatic ? halts : [], status: reporting(phase, why, targets) };
  };

  const { phase = 'Running', changes = [] } = operation.status ?? {};
  if (isFinished(operation)) return end(phase, conditionOf(operation, 'Ready') ?? canceled);
  if (operation.spec.cancel)
    return end('Canceled', canceled, changes.length > 0 ? changes : unreleasedEdits(standings));

  const next = planFor(operation, standings, sources, now);
  const among = (ids: string[]) => {
    const chosen = new Set(ids);
    return standings.flatMap(({ id, controller, report }) =>
      controller && chosen.has(id) ? [{ controller, report }] : [],
    );
  };
  // The relapses are written first, and the plan is made again from the claims: some failures are excused.
  if (next.relapsed.length > 0)
    return { acts: among(next.relapsed).map((each) => ({ do: 'relapse', ...each })), halts: [] };
  if (next.state === 'failed') return end('Failed', withFirstFailure(next.because, standings), changes);
  if (next.state === 'succeeded') return end(...outcome(standings, executionOf(operation, sources).maxFailures));

  const withdrawn = withdrawals(operation, standings, (controller, revision) =>
    checks.automatic ? checks.advanceStopped(controller, revision)?.message : undefined,
  );
  const acts: Act[] = [
    ...withdrawn,
    ...moves(operation, standings),
    ...among(next.start).map((each): Act => ({ do: 'claim', ...each })),
  ];
  const targets = standings.map(({ id, report, blocked }) =>
    report.state === 'Pending' && !blocked
      ? judged(report, { state: 'Pending', reason: next.waiting.get(id)?.reason })
      : report,
  );
  const times = [next.lookAgainAt, ...standings.map(({ freeAt }) => freeAt)].filter((time) => time !== undefined);
  return {
    acts,
    halts: next.state === 'halting' ? changes : [],
    status: reporting(operation.spec.suspend ? 'Suspended' : 'Running', explained(next, standings), targets),
    lookAgainAt: times.length > 0 ? new Date(Math.min(...times.map(Number))) : undefined,
  };
}

export const canceled = { reason: 'Canceled', message: 'The operation was cancelled.' };

function withdrawals(
  operation: Operation,
  standings: Standing[],
  because: (controller: Controller, revision: string) => string | undefined,
): Act[] {
  return standings.flatMap(({ controller }) => {
    const claim = claimBy(operation, controller);
    const why = controller && claim && canBeWithdrawn(claim) && because(controller, claim.revision);
    return why ? [{ do: 'withdraw', controller, why }] : [];
  });
}

/** A bulk move writes the spec only once it holds the claim, so that no automatic operation takes the edit for its own. */
function moves(operation: Operation, standings: Standing[]): Act[] {
  return standings.flatMap(({ controller }) => {
    const claim = claimBy(operation, controller);
    const waiting = controller && claim?.state === 'Claimed' && !claim.withdrawn;
    return waiting && needsMove(controller, operation.spec.action) ? [{ do: 'move', controller }] : [];
  });
}

function unreleasedEdits(standings: Standing[]): string[] {
  return standings.flatMap(({ report: { state }, controller }) => {
    const { desired, applied } = controller?.status ?? {};
    const unreleased = state !== 'Succeeded' && state !== 'Failed' && desired && isEdited(applied, desired);
    return unreleased ? [haltKey('Edit', desired)] : [];
  });
}

function explained({ because, state }: Plan, standings: Standing[]): Why {
  if (state === 'halting') return withFirstFailure(because, standings);
  const first = because.reason === 'TargetsNotReady' && standings.find(({ blocked }) => blocked);
  return first ? { ...because, message: `${because.message} ${first.id}: ${first.report.message}` } : because;
}

function withFirstFailure(why: Why, standings: Standing[]): Why {
  const failures = standings.filter(({ report }) => report.state === 'Failed' && report.message);
  const first = failures.find(({ report }) => !report.excused) ?? failures[0];
  return first ? { ...why, message: `${why.message} ${first.id}: ${first.report.message}` } : why;
}

/** Excused failures stopped nobody, but an operation that leaves them behind has not succeeded. */
function outcome(standings: Standing[], maxFailures = 0): [Phase, Why] {
  const { succeeded, failed, skipped } = summaryOf(standings.map(({ report }) => report));
  const message = `${succeeded} succeeded, ${failed} failed, ${skipped} skipped.`;
  if (failed <= maxFailures) return ['Succeeded', { reason: 'Finished', message }];
  return ['Failed', withFirstFailure({ reason: 'TargetsFailed', message }, standings)];
}
