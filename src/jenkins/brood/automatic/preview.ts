// What the fleet does by itself after a change: each Controller's `dueOf`, and then the automatic operation.
import { conditionOf } from '../../../kube/conditions.ts';
import { inLanes } from '../../../kube/lanes.ts';
import { keyOf, type Ref } from '../../../kube/objects.ts';
import type { Why } from '../../../rollout/target.ts';
import type { Foreseen } from '../../blueprints/gates.ts';
import { controllersOn } from '../../candidates/preflight.ts';
import type { FixedRevision } from '../../kinds/brood-operation.ts';
import { blockOn, type Controller } from '../../kinds/controller.ts';
import type { ProvisioningDefaults } from '../../kinds/defaults.ts';
import type { BlueprintRef } from '../../kinds/release.ts';
import { dueOf, takesChangesAtOnce } from '../../policy/due.ts';
import { sharedChanges } from '../../policy/halts.ts';
import { executionOf, type Policy, policyOf, waveOf } from '../../policy/policy.ts';
import { whyNotRemove } from '../../policy/removal.ts';
import { undoOf } from '../../policy/snapshots.ts';
import { isInProgress, isStopped, revisionIn } from '../claims.ts';
import { Eligibility } from '../eligibility.ts';
import { type Outcome, type Preview, pluginChangesIn, previewOf, restarts } from '../outcomes.ts';
import { plannedStart, previewRest } from '../preview.ts';
import { lookupOf, type PreviewSources } from '../sources.ts';
import { isSettled } from '../status.ts';
import { admit } from '../targets.ts';
import { automaticRequest, nextOperation, whyLeftOut } from './decide.ts';

/** Once a profile offers this revision. */
export function previewPromotion(
  sources: PreviewSources,
  { profile: name, digest: revision, core }: Required<FixedRevision>,
  now: Date,
): Promise<Preview> {
  const profiles = sources.profiles
    .list()
    .map((each) =>
      each.metadata.name === name ? { ...each, status: { ...each.status, revision, core } } : each,
    );
  const concerned = controllersOn(name, sources.controllers.list(), profiles);
  return previewChange({ ...sources, profiles: lookupOf(profiles) }, concerned, now);
}

/** Once the dial is turned. It concerns the controllers that do not run what they should. */
export function previewPolicy(
  sources: PreviewSources,
  upgradePolicy: Policy['upgradePolicy'],
  now: Date,
): Promise<Preview> {
  const spec = { ...sources.defaults.get('default')?.spec, upgradePolicy };
  const defaults = lookupOf([{ metadata: { name: 'default' }, spec } as ProvisioningDefaults]);
  const eligibility = new Eligibility(automaticRequest(sources), sources, now);
  const concerned = sources.controllers.list().filter((controller) => {
    const { applied, desired } = controller.status ?? {};
    const behind = offerTo(controller, eligibility)?.digest !== applied?.revision;
    return behind || desired?.digest !== applied?.digest || blockOn(controller);
  });
  return previewChange({ ...sources, defaults }, concerned, now);
}

/** Once a restart for the available bundle version is asked for. */
export function previewBundleRestart(
  sources: PreviewSources,
  controller: Controller,
  now: Date,
): Promise<Preview> {
  const { bundle } = controller.status ?? {};
  const available = bundle?.available && { ...bundle.available, state: 'Restarting' as const };
  const status = { ...controller.status, observedGeneration: 0, bundle: { ...bundle, available } };
  return previewChange(sources, [{ ...controller, status }], now);
}

/** Once its owners' hold is gone. An operation that has been waiting for it comes before any new one. */
export async function previewLiftedHold(
  before: PreviewSources,
  held: Controller,
  now: Date,
): Promise<Preview> {
  const controller = { ...held, spec: { ...held.spec, hold: undefined } };
  const sources = { ...before, controllers: lookupOf([...before.controllers.list(), controller]) };
  const isIt = (target: Ref): boolean => keyOf(target) === keyOf(held.metadata);
  for (const operation of sources.operations.list()) {
    const { finishedAt, targets = [] } = operation.status ?? {};
    if (finishedAt || operation.spec.cancel || !targets.some(isIt)) continue;
    const rest = await previewRest(sources, operation, now);
    const target = rest.targets.find(isIt);
    if (!target || !restarts(target)) continue;
    const { maxParallel, succeeded } = rest;
    return { ...previewOf(operation, [target], sources, now), maxParallel, succeeded };
  }
  return previewChange(sources, [controller], now);
}

interface Verdict {
  /** With the `desired` and `due` that its next pass would write. */
  controller: Controller;
  outcome: Outcome['outcome'];
  why?: Pick<Outcome, 'reason' | 'message' | 'expectedAt'>;
  /** What it would run, or is kept from. */
  to?: BlueprintRef;
  undo?: Outcome['undo'];
}

async function previewChange(
  sources: PreviewSources,
  concerned: Controller[],
  now: Date,
): Promise<Preview> {
  const request = automaticRequest(sources);
  const eligibility = new Eligibility(request, sources, now);
  const present = concerned.filter(({ metadata }) => !metadata.deletionTimestamp);
  const verdicts = await inLanes(present, (each) => verdictOn(each, sources, eligibility, now));
  const earlier = sources.operations
    .list()
    .find((each) => each.status?.automatic && !isSettled(each));
  const start = earlier ? undefined : await firstOperation(sources, verdicts, now);
  const pluginChanges = pluginChangesIn((digest) => sources.revisions.get(digest));
  const execution = executionOf(request, sources);

  const targets = await inLanes(verdicts, async ({ controller, outcome, why, to, undo }) => {
    const { metadata, status: { applied } = {} } = controller;
    return {
      ...{ namespace: metadata.namespace ?? '', name: metadata.name, outcome },
      ...{ reason: why?.reason, message: why?.message, wave: waveOf(controller, execution) },
      ...{ from: applied?.core, to: (to ?? applied)?.core, revision: to?.revision },
      undo,
      expectedAt: why?.expectedAt,
      first: !!start?.first.has(keyOf(metadata)),
      plugins: await pluginChanges(applied?.revision, to?.revision),
    };
  });
  targets.sort((a, b) => a.wave - b.wave || (keyOf(a) < keyOf(b) ? -1 : 1));
  const preview = previewOf(request, targets, sources, now, targets.filter(restarts).length);
  const queued = earlier && {
    reason: 'AfterOperation',
    message: `The automatic operation ${earlier.metadata.name} must end first.`,
  };
  return { ...preview, pace: start?.pace, closed: preview.closed ?? queued };
}

async function verdictOn(
  controller: Controller,
  sources: PreviewSources,
  eligibility: Eligibility,
  now: Date,
): Promise<Verdict> {
  const { phase, applied, release } = controller.status ?? {};
  if (!applied) return { controller, outcome: 'Skip', why: notStarted };
  const offer = offerTo(controller, eligibility);
  const {
    ref: desired,
    blocked,
    missed = [],
    migration,
  } = await foreseeOn(sources, controller, offer);
  if (blocked || !desired) return { controller, outcome: 'Block', why: blocked, to: desired };

  const byPerson = release && !sources.operations.get(release.operation)?.status?.automatic;
  if (isInProgress(controller) && byPerson && release.revision === desired.revision) {
    const why = { reason: 'Releasing', message: `${release.operation} is releasing it already.` };
    return { controller, outcome: 'Roll', why, to: desired };
  }
  const health = { phase, reason: conditionOf(controller, 'Ready')?.reason };
  const down = takesChangesAtOnce(controller, health, phase === 'Running' || phase === 'Connected');
  const change = { ...controller.status, applied, desired, down };
  const { due, held } = dueOf(change, policyOf(sources));
  const removal = (due || held) && whyNotRemove(controller, missed);
  if (removal) return { controller, outcome: 'Block', why: removal, to: desired };
  const next = { ...controller, status: { ...controller.status, desired, due } };
  if (!due)
    return { controller: next, outcome: held ? 'Hold' : 'UpToDate', why: held, to: desired };
  if (isStopped(controller)) return { controller: next, outcome: 'Skip', why: stopped };

  const { ref: to, blocked: refused } = held
    ? await foreseeOn(sources, controller, revisionIn(applied))
    : { ref: desired, blocked: undefined };
  if (refused) return { controller: next, outcome: 'Fail', why: refused };
  const leftOut = down ? undefined : whyLeftOut(next, eligibility, now);
  const undo = undoOf(controller, policyOf(sources), held ? undefined : migration);
  if (leftOut) return { controller: next, outcome: 'Wait', why: leftOut, to, undo };
  return {
    controller: next,
    outcome: 'Roll',
    why: whyItRolls(next, held, policyOf(sources)),
    to,
    undo,
  };
}

const notStarted = { reason: 'NotStarted', message: 'It starts on what is offered by then.' };
const stopped = { reason: 'Stopped', message: 'It takes the change when it is started.' };

/** Only where the policy would lead a person to expect otherwise. */
function whyItRolls(
  { status }: Controller,
  held: Why | undefined,
  policy: Policy,
): Why | undefined {
  const { due, desired } = status ?? {};
  if (held) {
    const message = `It restarts for another change, on the revision that it has. ${held.message}`;
    return { reason: 'OtherChange', message };
  }
  if (policy.upgradePolicy === 'auto' || !desired?.imageOverride) return undefined;
  const message = 'It has an image of its own, and the manual policy holds no such controller.';
  return due?.causes.includes('Advance') ? { reason: 'ImageOverride', message } : undefined;
}

/** One that has lost its profile keeps its revision, and one that matches several is blocked. */
function offerTo(controller: Controller, eligibility: Eligibility): FixedRevision | undefined {
  const { match, revision } = eligibility.offerFor(controller);
  if (match.is === 'profile' && revision) return revision;
  if (match.is === 'unresolved' && blockOn(controller)) return undefined;
  const { desired } = controller.status ?? {};
  return desired && revisionIn(desired);
}

async function foreseeOn(
  sources: PreviewSources,
  controller: Controller,
  offer: FixedRevision | undefined,
): Promise<Foreseen> {
  const contents = offer && (await sources.revisions.get(offer.digest));
  if (offer && contents) return sources.foresee(controller, offer, contents);
  const missing = { reason: 'RevisionMissing', message: "Its revision's ConfigMap is gone." };
  return { blocked: blockOn(controller) ?? missing };
}

/** Whom the next automatic operation would start at once. */
async function firstOperation(
  sources: PreviewSources,
  verdicts: Verdict[],
  now: Date,
): Promise<ReturnType<typeof plannedStart> | undefined> {
  const changed = verdicts.map(({ controller }) => controller);
  const controllers = lookupOf([...sources.controllers.list(), ...changed]);
  const after = { ...sources, controllers };
  const { spec } = nextOperation(after, now, false);
  if (!spec) return undefined;
  const request = { ...automaticRequest(sources), spec };
  const { targets } = await admit(request, after, now);
  const changes = targets.flatMap((each) => controllers.get(each) ?? []).flatMap(sharedChanges);
  return plannedStart({ ...request, status: { changes } }, targets, after, now);
}
