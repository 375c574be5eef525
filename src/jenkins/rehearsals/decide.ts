import type { NetworkPolicy, Pod } from '../../kube/builtin.ts';
import { CAME_LATE } from '../../kube/late-claims.ts';
import { clip, type KubeObject } from '../../kube/objects.ts';
import type { Blueprint } from '../blueprints/blueprint.ts';
import { isFinished, type Operation } from '../kinds/brood-operation.ts';
import { type Controller, isReleasing } from '../kinds/controller.ts';
import { type Outcome, type Rehearsal, rehearsalUnderWay } from '../kinds/rehearsal.ts';
import type { FailedBoot } from '../kinds/verification.ts';
import { inState, type Result, stamped } from '../verification/checks.ts';
import { checkPod, isReady } from '../verification/pod.ts';
import { JENKINS_CONTAINER } from '../workload/layout.ts';
import { basisOf } from './basis.ts';
import { hasEnded, inconclusive, whyPodEnded } from './ending.ts';
import { CUE_ANNOTATION, copyOf, STEPS } from './layout.ts';
import { isSealed, whyOpened } from './network.ts';
import { whyNotContained } from './pod.ts';

export interface Observed {
  /** Absent once it is deleted. */
  controller?: Controller;
  /** What there is of any copy of this controller. */
  copies: { pods: Pod[]; files: KubeObject[]; policies: KubeObject[] };
  /** The rest is read only while a rehearsal is under way. */
  operation?: Operation;
  claimCameLate?: boolean;
  livePod?: Pod;
  /** All those of the namespace. */
  policies: NetworkPolicy[];
  /** What the copy is to boot. */
  blueprint?: Blueprint;
}

export interface Scene {
  controller: Controller;
  rehearsal: Rehearsal;
  livePod: Pod;
}

export type Step =
  | { do: 'record'; rehearsal: Rehearsal }
  | { do: 'remove'; what: keyof Observed['copies']; object: KubeObject }
  | ({ do: 'build' } & Scene)
  | ({ do: 'stage'; blueprint: Blueprint; policies: NetworkPolicy[] } & Scene)
  | ({ do: 'seal' | 'callWitness' | 'start' | 'readCrash'; pod: Pod } & Scene)
  | ({ do: 'compare'; pod: Pod; blueprint: Blueprint } & Scene);

/** A pod on a node that is lost never goes. Its policy stays for as long, but the operation need not. */
const CLEARING_MS = 5 * 60_000;
const MAX_MESSAGE_BYTES = 1024;

export function bootOf({ metadata, status }: Pod): string {
  const jenkins = status?.containerStatuses?.find(({ name }) => name === JENKINS_CONTAINER);
  return `${metadata.uid}/${jenkins?.restartCount}`;
}

/** The next step of one controller's rehearsal, if it has one. */
export function decide(seen: Observed, now: Date): Step | undefined {
  const { controller, copies } = seen;
  const rehearsal = rehearsalUnderWay(controller?.status);
  const record = (next: Rehearsal): Step => ({ do: 'record', rehearsal: next });
  if (!controller || !rehearsal) return removal(copies);
  if (rehearsal.state === 'Clearing') {
    const overdue = now.getTime() - Date.parse(rehearsal.since) > CLEARING_MS;
    const cleared = Object.values(copies).every((each) => each.length === 0);
    return cleared || overdue ? record(entering('Done', rehearsal, now)) : removal(copies);
  }
  const reason = whyStop(seen, controller, rehearsal, now);
  if (reason) return record(ending(rehearsal, reason, now));

  const { name } = copyOf(controller, rehearsal);
  const earlier = <T extends KubeObject>(all: T[]): T[] =>
    all.filter(({ metadata }) => metadata.name !== name);
  const leftovers = {
    pods: earlier(copies.pods),
    files: earlier(copies.files),
    policies: earlier(copies.policies),
  };
  if (Object.values(leftovers).some((each) => each.length > 0)) return removal(leftovers);
  const step = advance(seen, { controller, rehearsal, livePod: seen.livePod as Pod }, now);
  return step && 'result' in step ? record(ending(rehearsal, step, now)) : step;
}

/** The policy goes last, and only once the pod is gone: until then Jenkins may still run. */
function removal({ pods, files, policies }: Observed['copies']): Step | undefined {
  const pod = pods.find(({ metadata }) => !metadata.deletionTimestamp);
  if (pods.length > 0) return pod && { do: 'remove', what: 'pods', object: pod };
  if (files[0]) return { do: 'remove', what: 'files', object: files[0] };
  return policies[0] && { do: 'remove', what: 'policies', object: policies[0] };
}

function whyStop(
  { operation, claimCameLate, livePod, policies }: Observed,
  controller: Controller,
  rehearsal: Rehearsal,
  now: Date,
): Outcome | undefined {
  const gone =
    operation?.metadata.uid !== rehearsal.operationUID || operation.metadata.deletionTimestamp;
  if (gone || operation.spec.cancel || isFinished(operation)) {
    const message = `BroodOperation ${rehearsal.operation} ${gone ? 'was deleted' : 'ended'}.`;
    return { result: 'Canceled', reason: 'Canceled', message };
  }
  if (claimCameLate) return { result: 'Postponed', reason: 'Postponed', message: CAME_LATE };
  const changed = rehearsal.basis && rehearsal.basis !== basisOf(controller, rehearsal);
  if (changed || isReleasing(controller.status)) {
    const message = 'It gave way to a change of the controller, and waits for another turn.';
    return { result: 'Postponed', reason: 'Postponed', message };
  }
  // It is not tried again: the copy may be what the node had no room for.
  const serves = livePod && !livePod.metadata.deletionTimestamp && isReady(livePod);
  if (!serves || (rehearsal.livePod && rehearsal.livePod !== bootOf(livePod))) {
    return inconclusive('LiveDisturbed', 'The live Jenkins stopped meanwhile. Rehearse again.');
  }
  const opened = whyOpened(policies, copyOf(controller, rehearsal));
  if (opened) return inconclusive('PolicyOpensCopy', opened);
  if (now < new Date(rehearsal.deadline)) return undefined;
  const last = inState(rehearsal.checks, 'Pending').at(-1)?.message ?? '';
  const message = `It was still ${rehearsal.state} at its deadline, targetTimeoutSeconds. ${last}`;
  return inconclusive('DeadlineExceeded', message.trim());
}

function advance(seen: Observed, scene: Scene, now: Date): Step | Outcome | undefined {
  const { blueprint, policies, copies } = seen;
  const { controller, rehearsal } = scene;
  const { state } = rehearsal;
  const [pod] = copies.pods;
  if (state === 'Claimed') return { do: 'build', ...scene };
  // It may be pruned in the moment between its making and the status that names it.
  if (!blueprint)
    return { result: 'Postponed', reason: 'Postponed', message: 'Its blueprint went.' };
  if (!pod && state === 'Preparing') return { do: 'stage', blueprint, policies, ...scene };
  if (!pod || pod.metadata.deletionTimestamp)
    return inconclusive('CopyLost', "The copy's pod was deleted. Rehearse again.");

  const way = whyNotContained(pod);
  if (way) return inconclusive('NotContained', way);
  const { name, labels } = copyOf(controller, rehearsal);
  const sealed = isSealed(policies, pod.metadata.labels);
  const covered = policies.some(({ metadata }) => metadata.name === name);
  const relabelled = Object.entries(labels).some(([key, is]) => pod.metadata.labels?.[key] !== is);
  if (!covered || relabelled || (state === 'Booting' && !sealed))
    return inconclusive('NotIsolated', `Something changed the NetworkPolicy ${name}, or its pod.`);

  const ended = whyPodEnded(pod);
  if (ended) return ended === 'crashed' ? { do: 'readCrash', pod, ...scene } : ended;
  const last = rehearsal.checks?.find((each) => each.name === 'Pod');
  const check = checkPod(pod, last, now);
  if (check.state === 'Failed')
    return { do: 'record', rehearsal: judged(rehearsal, [check], undefined, now) };

  const cue = pod.metadata.annotations?.[CUE_ANNOTATION];
  if (state === 'Preparing' && hasEnded(pod, STEPS.reach))
    return { do: 'record', rehearsal: entering('Isolating', rehearsal, now) };
  if (state === 'Isolating' && (!sealed || !cue)) return { do: 'seal', pod, ...scene };
  if (state === 'Isolating' && hasEnded(pod, STEPS.prove))
    return { do: 'callWitness', pod, ...scene };
  if (state === 'Booting' && cue !== 'start') return { do: 'start', pod, ...scene };
  if (state === 'Booting' && isReady(pod)) return { do: 'compare', pod, blueprint, ...scene };
  if (check.reason === last?.reason || (!last && check.reason === 'Starting')) return undefined;
  return { do: 'record', rehearsal: waiting(rehearsal, check, now) };
}

export const entering = (
  state: Rehearsal['state'],
  rehearsal: Rehearsal,
  now: Date,
): Rehearsal => ({
  ...rehearsal,
  state,
  since: now.toISOString(),
});

/** Notes what it waits for, which a deadline then names. */
export function waiting(rehearsal: Rehearsal, check: Result, now: Date): Rehearsal {
  const others = rehearsal.checks?.filter(({ state }) => state !== 'Pending') ?? [];
  return { ...rehearsal, checks: [...others, ...stamped([check], rehearsal.checks, now)] };
}

/** A second copy that tells nothing leaves the first one's failure standing. */
export function ending(rehearsal: Rehearsal, found: Outcome, now: Date): Rehearsal {
  const { suspected, checks } = rehearsal;
  const calledOff = found.result === 'Postponed' || found.result === 'Canceled';
  const caveat = `Not compared with a copy of what runs today (${found.reason}).`;
  const outcome =
    suspected && !calledOff ? { ...suspected, message: `${caveat} ${suspected.message}` } : found;
  return {
    ...entering('Clearing', rehearsal, now),
    suspected: undefined,
    outcome: { ...outcome, message: clip(outcome.message, MAX_MESSAGE_BYTES) },
    checks: checks?.filter(({ state }) => state !== 'Pending'),
  };
}

/**
 * What a copy's checks come to. A Jenkins may fail for being a copy, as when its JCasC reads a vault. So a failure is
 * put down to the change only if a copy of what runs today does not share it.
 */
export function judged(
  rehearsal: Rehearsal,
  results: Result[],
  failedBoot: FailedBoot | undefined,
  now: Date,
): Rehearsal {
  const concerns = results.filter(({ state }) => state !== 'Passed');
  const failures = inState(concerns, 'Failed');
  const shown = failures.length > 0 ? failures : concerns;
  const cause = failedBoot?.cause ? ` Its log says: ${failedBoot.cause.replace(/\.?$/, '.')}` : '';
  const found = {
    reason: shown[0]?.reason ?? 'Passed',
    message: clip(shown.map(({ message }) => message).join(' ') + cause, MAX_MESSAGE_BYTES),
  };

  const { suspected } = rehearsal;
  const neverBooted = failures.some(({ name }) => name === 'Pod');
  if (suspected && neverBooted) return ending(rehearsal, { result: 'Inconclusive', ...found }, now);
  if (suspected) {
    // Of a copy that cannot boot at all, the words do not matter. One that does may lose less than the first.
    const shared =
      failures[0]?.name === 'Boot'
        ? found.reason === suspected.reason
        : found.message === suspected.message;
    const message = `A copy of what runs today fails alike, so Jenkins may need the network or a volume for this. ${suspected.message}`;
    const outcome = shared ? inconclusive('FailsAsCopy', message) : suspected;
    return ending({ ...rehearsal, suspected: undefined }, outcome, now);
  }
  const next = { ...rehearsal, checks: stamped(concerns, [], now), failedBoot };
  if (concerns.length === 0) {
    const message = 'The copy booted, and holds all that the live Jenkins does.';
    return ending(next, { result: 'Passed', reason: 'Passed', message }, now);
  }
  if (failures.length === 0) return ending(next, { result: 'Warning', ...found }, now);
  const failure = { result: 'Failed', ...found } as const;
  if (neverBooted) return ending(next, failure, now);
  return { ...entering('Preparing', next, now), suspected: failure };
}
