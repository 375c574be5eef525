import { digestOf } from '../../../kube/digest.ts';
import { keyOf } from '../../../kube/objects.ts';
import { AUTOMATIC_LABEL, type OperationSpec } from '../../kinds/brood-operation.ts';
import type { Controller } from '../../kinds/controller.ts';
import { fits, MAX_LISTED } from '../../kinds/operation-size.ts';
import type { Claim } from '../../kinds/release.ts';
import { sharedChanges } from '../../policy/halts.ts';
import { executionOf, type Request } from '../../policy/policy.ts';
import { Eligibility } from '../eligibility.ts';
import type { Sources } from '../sources.ts';
import type { TargetResult } from '../status.ts';
import { type Lag, lagOf } from './lag.ts';

const BUSY_PAUSE_MS = 300_000;
const KEEP_SECONDS = 7 * 86_400;

export interface NextOperation extends Lag {
  /** The next automatic operation, if any controller waits for one. */
  spec?: OperationSpec;
  /** The same for the same changes to the same controllers. */
  fingerprint: string;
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
 * that the other targets are not getting, and one bad revision would halt another.
 */
export function nextOperation(sources: Sources, now: Date): NextOperation {
  const request = automaticRequest(sources);
  const eligibility = new Eligibility(request, sources, now);
  const connected = sources.controllers
    .list()
    .filter(({ status }) => status?.phase === 'Connected');
  const groups = new Map<string, Controller[]>();
  const deferred: string[] = [];
  let retryAt = Infinity;
  for (const controller of connected) {
    if (!controller.status?.due || controller.metadata.deletionTimestamp) continue;
    const leftOut = whyLeftOut(controller, eligibility, now);
    if (leftOut?.expectedAt) retryAt = Math.min(retryAt, Date.parse(leftOut.expectedAt));
    else if (leftOut && leftOut.reason === eligibility.deferral(controller)?.reason)
      deferred.push(`${keyOf(controller.metadata)}: ${leftOut.message}`);
    if (leftOut) continue;
    const change = sharedChanges(controller).join();
    const group = groups.get(change) ?? [];
    group.push(controller);
    groups.set(change, group);
  }

  // Shared changes go first: there is an end to them, which there need not be to edits.
  const group = groups.get([...groups.keys()].sort().at(-1) ?? '') ?? [];
  const targets = asManyAsFit(group.sort((a, b) => waveOf(a) - waveOf(b)).slice(0, MAX_LISTED));
  const changes = targets.map(
    ({ metadata, status }) => `${metadata.uid} ${status?.desired?.digest}`,
  );
  return {
    spec: targets.length > 0 ? specFor(targets) : undefined,
    fingerprint: digestOf(changes.sort(), 6),
    deferred,
    ...lagOf(connected, targets, executionOf(request, sources), eligibility, sources),
    retryAt: Number.isFinite(retryAt) ? new Date(retryAt) : undefined,
  };
}

/** Only a drain finds these, so the controller stays due. */
const mayRecur = ({ reason, to }: Claim): boolean =>
  reason === 'Busy' || reason === 'DiskFull' || (reason === 'Refused' && !to);

const waveOf = ({ spec }: Controller): number => spec.rolloutWave ?? 0;

function asManyAsFit(targets: Controller[]): Controller[] {
  const refs = targets.map(({ metadata }) => metadata);
  return fits(specFor(targets), refs)
    ? targets
    : asManyAsFit(targets.slice(0, targets.length * 0.9));
}
