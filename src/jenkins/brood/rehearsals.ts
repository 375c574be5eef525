// The verb rehearse. Its claim is the last of a Controller's status.rehearsals, and binds no release.
import { keyOf } from '../../kube/objects.ts';
import type { FixedRevision, Operation, TargetReport } from '../kinds/brood-operation.ts';
import type { Candidate } from '../kinds/candidate.ts';
import type { Controller } from '../kinds/controller.ts';
import { hasVerdict, type Rehearsal } from '../kinds/rehearsal.ts';
import type { Request } from '../policy/policy.ts';
import { isInProgress } from './claims.ts';
import type { Sources } from './sources.ts';
import { failedPrecheck, isSettled, skipped, type TargetResult, waits } from './status.ts';

/** Enough for a second copy, and for each to start as slowly as its probe allows. */
const DEFAULT_SECONDS = 3000;
/** A candidate of each sort, and one more subject. */
const KEPT_RESULTS = 4;

export function rehearsalBy({ metadata }: Request, controller?: Controller): Rehearsal | undefined {
  const last = controller?.status?.rehearsals?.at(-1);
  return last?.operationUID === metadata.uid ? last : undefined;
}

/** A new claim, after the last results of other subjects, and of its own until it has one. */
export function withClaim(
  { metadata, spec: { action, targetTimeoutSeconds = DEFAULT_SECONDS } }: Operation,
  { status }: Controller,
  revision: FixedRevision,
  now: Date,
): Rehearsal[] {
  const subjectOf = ({ candidate, bundle }: Rehearsal): string => `${candidate} ${!!bundle}`;
  const verdicts = status?.rehearsals?.filter(hasVerdict) ?? [];
  const newest = verdicts.filter(
    (each) => each === verdicts.findLast((other) => subjectOf(other) === subjectOf(each)),
  );
  const claim: Rehearsal = {
    ...action.rehearse,
    operation: keyOf(metadata),
    operationUID: metadata.uid,
    revision: revision.digest,
    profile: revision.profile,
    allowDowngrade: action.upgrade?.allowDowngrade,
    allowPluginRemoval: action.allowPluginRemoval,
    claimedAt: now.toISOString(),
    deadline: new Date(now.getTime() + targetTimeoutSeconds * 1000).toISOString(),
    state: 'Claimed',
    since: now.toISOString(),
  };
  return [...newest.slice(-KEPT_RESULTS), claim];
}

/** Nothing for one that was given back. A refusal fails its target, so that nobody takes it for a pass. */
export function resultOfRehearsal({ state, outcome, since }: Rehearsal): TargetResult | undefined {
  if (state !== 'Done' || !outcome) return { state: 'Dispatched', reason: state };
  const { result, reason, message } = outcome;
  if (result === 'Postponed') return undefined;
  if (result === 'Canceled') return skipped(reason, message);
  if (result === 'Inconclusive') return failedPrecheck(reason, message);
  if (result === 'Failed') return { state: 'Failed', reason, message };
  return {
    state: 'Succeeded',
    finishedAt: since,
    ...(result === 'Warning' && { reason, message }),
  };
}

const statesByOperation = new WeakMap<Operation, Map<string, TargetReport['state']>>();

/** Two operations on one fleet ask this of each other for every target. */
function savedStates(operation: Operation): Map<string, TargetReport['state']> {
  const states =
    statesByOperation.get(operation) ??
    new Map(operation.status?.targets?.map((each) => [keyOf(each), each.state]));
  statesByOperation.set(operation, states);
  return states;
}

/** A release goes first. So does another operation's rehearsal, until that has saved the outcome. */
export function whyNotRehearseYet(
  request: Request,
  controller: Controller,
  { operations }: Sources,
): TargetResult | undefined {
  const { release, rehearsals } = controller.status ?? {};
  if (isInProgress(controller))
    return waits('HeldElsewhere', `The operation ${release?.operation} holds it.`);
  const last = rehearsals?.at(-1);
  if (!last || rehearsalBy(request, controller)) return undefined;
  const holder = operations.get(last.operation);
  const isOpen = holder?.metadata.uid === last.operationUID && !isSettled(holder);
  const saved = isOpen ? savedStates(holder).get(keyOf(controller.metadata)) : undefined;
  const unsaved = saved === 'Dispatched' || (saved === 'Pending' && !!resultOfRehearsal(last));
  if (last.state === 'Done' && !unsaved) return undefined;
  return waits('HeldElsewhere', `The operation ${last.operation} rehearses on it.`);
}

/** What a candidate has to rehearse, which is nothing unless it is Ready. */
export function revisionOfCandidate(candidate: Candidate | undefined): FixedRevision | undefined {
  const { spec, status } = candidate ?? {};
  if (!spec?.resolveVersion || !status?.revision || status.phase !== 'Ready') return undefined;
  return { digest: status.revision, core: spec.resolveVersion, profile: spec.profileRef };
}

export function whyNothingToRehearse(
  { spec: { action } }: Request,
  { status }: Controller,
  revision: FixedRevision | undefined,
  { candidates }: Sources,
): TargetResult | undefined {
  const { candidate: name, bundle } = action.rehearse ?? {};
  if (bundle) {
    const { available } = status?.bundle ?? {};
    if (available?.blueprint) return undefined;
    const message = available
      ? `Version ${available.version} is ${available.state}, and cannot be booted.`
      : 'No bundle version waits.';
    return skipped('NoBundleWaiting', message);
  }
  const candidate = name ? candidates.get(name) : undefined;
  const isOver = ['Promoted', 'Superseded'].includes(candidate?.status?.phase ?? 'Superseded');
  if (name && (isOver || candidate?.status?.revision !== revision?.digest))
    return skipped('Superseded', `The candidate ${name} has ended or changed since the start.`);
  const { applied, desired } = status ?? {};
  const runsIt = applied?.revision === revision?.digest && applied?.digest === desired?.digest;
  return runsIt ? { state: 'Succeeded', reason: 'UpToDate' } : undefined;
}
