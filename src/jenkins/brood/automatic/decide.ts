import { digestOf } from '../../../kube/digest.ts';
import { keyOf } from '../../../kube/objects.ts';
import { AUTOMATIC_LABEL, type OperationSpec } from '../../kinds/brood-operation.ts';
import type { Controller } from '../../kinds/controller.ts';
import { fits, MAX_LISTED } from '../../kinds/operation-size.ts';
import type { Claim } from '../../kinds/release.ts';
import { sharedChanges } from '../../policy/halts.ts';
import { executionOf, type Request, waveOf } from '../../policy/policy.ts';
import { Eligibility } from '../eligibility.ts';
import type { Sources } from '../sources.ts';
import type { TargetResult } from '../status.ts';
import { lagOf } from './lag.ts';

const BUSY_PAUSE_MS = 300_000;
const KEEP_SECONDS = 7 * 86_400;

export interface NextOperation {
  /** The next automatic operation, if any controller waits for one. */
  spec?: OperationSpec;
  /** The same for the same changes to the same controllers. */
  fingerprint: string;
  /** How far the controllers' statuses have caught up; absent once all have. */
  lag?: string;
  /** The controller whose lagging status keeps later waves out. */
  waitsFor?: string;
  /** When a controller that was too busy, or put off by its owners, may be tried again. */
  retryAt?: Date;
  /** The controllers that are due and left out until somebody acts, each with the reason. */
  deferred: string[];
}

const specFor = (targets: Controller[]): OperationSpec => ({
  action: { verb: 'upgrade' },
  targets: { names: targets.map(({ metadata }) => keyOf(metadata)).sort() },
  ttlSecondsAfterFinished: KEEP_SECONDS,
});

export const automaticRequest = ({ namespace }: Sources): Request => ({
  metadata: { namespace, labels: { [AUTOMATIC_LABEL]: 'true' } },
  spec: specFor([]),
});

/** Why a controller that is due a release is in no automatic operation for now. */
export function whyLeftOut(
  controller: Controller,
  eligibility: Eligibility,
  now: Date,
): Omit<TargetResult, 'state'> | undefined {
  const { phase, due, release } = controller.status ?? {};
  const hindrance =
    (due && eligibility.heldBack(controller, due.revision)) ?? eligibility.holdOn(controller);
  if (hindrance) return hindrance;
  if (phase !== 'Connected') {
    return { reason: 'NotConnected', message: `It is ${phase}, and rolls once it is Connected.` };
  }
  const rested = release && mayRecur(release) ? Date.parse(release.since ?? '') + BUSY_PAUSE_MS : 0;
  if (rested <= now.getTime()) return eligibility.deferral(controller);
  const expectedAt = new Date(rested).toISOString();
  const message = `Its last drain was given up. It is tried again at ${expectedAt}.`;
  return { reason: release?.reason, message, expectedAt };
}

/**
 * An operation carries one shared change, or else owners' edits alone. In a mixture, a canary could pass on a change
 * that the other targets are not getting, and one bad revision would halt another. A preview has no `statusesMayLag`.
 */
export function nextOperation(sources: Sources, now: Date, statusesMayLag = true): NextOperation {
  const request = automaticRequest(sources);
  const eligibility = new Eligibility(request, sources, now);
  const connected = sources.controllers
    .list()
    .filter(({ status }) => status?.phase === 'Connected');
  const execution = executionOf(request, sources);
  const wave = (controller: Controller): number => waveOf(controller, execution);
  const { lag, awaited } = lagOf(statusesMayLag ? connected : [], eligibility, sources);
  const [earliest] = awaited.sort((a, b) => wave(a) - wave(b));
  let waitsFor: string | undefined;
  const ready: Controller[] = [];
  const deferred: string[] = [];
  let retryAt = Infinity;
  for (const controller of connected) {
    if (!controller.status?.due || controller.metadata.deletionTimestamp) continue;
    const leftOut = whyLeftOut(controller, eligibility, now);
    if (leftOut?.expectedAt) retryAt = Math.min(retryAt, Date.parse(leftOut.expectedAt));
    else if (leftOut && leftOut.reason === eligibility.deferral(controller)?.reason)
      deferred.push(`${keyOf(controller.metadata)}: ${leftOut.message}`);
    if (leftOut) continue;
    // No wait is long enough to let a later wave go first: the API server may have been away for all of it.
    if (earliest && wave(controller) > wave(earliest) && sharedChanges(controller).length > 0)
      waitsFor = keyOf(earliest.metadata);
    else ready.push(controller);
  }

  const targets = asManyAsFit(nextGroup(ready, wave).slice(0, MAX_LISTED));
  const changes = targets.map(
    ({ metadata, status }) => `${metadata.uid} ${status?.desired?.digest}`,
  );
  return {
    spec: targets.length > 0 ? specFor(targets) : undefined,
    fingerprint: digestOf(changes.sort(), 6),
    deferred,
    lag,
    waitsFor,
    retryAt: Number.isFinite(retryAt) ? new Date(retryAt) : undefined,
  };
}

/** Those with the same changes as the earliest, up to the wave of another that has one of them in another mixture. */
function nextGroup(ready: Controller[], wave: (controller: Controller) => number): Controller[] {
  const inTurn = ready
    .map((controller) => ({
      controller,
      wave: wave(controller),
      changes: sharedChanges(controller),
    }))
    .sort((a, b) => a.wave - b.wave);
  // Shared changes go first: there is an end to them, which there need not be to edits.
  const carried = inTurn.find(({ changes }) => changes.length > 0)?.changes ?? [];
  const isCarried = (changes: string[]): boolean => changes.join() === carried.join();
  const other = inTurn.find(
    ({ changes }) => !isCarried(changes) && changes.some((each) => carried.includes(each)),
  );
  return inTurn
    .filter((each) => isCarried(each.changes) && each.wave <= (other?.wave ?? Infinity))
    .map(({ controller }) => controller);
}

/** Only a drain finds these, so the controller stays due. */
const mayRecur = ({ reason, to }: Claim): boolean =>
  reason === 'Busy' || reason === 'DiskFull' || (reason === 'Refused' && !to);

function asManyAsFit(targets: Controller[]): Controller[] {
  const refs = targets.map(({ metadata }) => metadata);
  return fits(specFor(targets), refs)
    ? targets
    : asManyAsFit(targets.slice(0, targets.length * 0.9));
}
