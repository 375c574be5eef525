import { type Condition, condition, conditionOf } from '../../kube/conditions.ts';
import { digestOf } from '../../kube/digest.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { durationMs } from '../../rollout/calendar.ts';
import type { Foresee } from '../blueprints/gates.ts';
import { missingImage } from '../blueprints/image.ts';
import type { Fleet } from '../fleet.ts';
import type { Candidate, CandidateChanges, CandidateStatus, Updates } from '../kinds/candidate.ts';
import type { Profile } from '../kinds/profile.ts';
import { servableVerdict, UPDATE_CENTER_NAME } from '../kinds/update-center.ts';
import { isOlderCore, lineOf } from '../plugins/core.ts';
import { heldIn } from '../plugins/entries.ts';
import { inputsInFleet } from '../profiles/inputs.ts';
import type { Move } from '../profiles/move.ts';
import type { ProfileList } from '../profiles/plugin-set.ts';
import { reportable } from '../profiles/problem.ts';
import { type Revision, revisionDigest } from '../profiles/revision.ts';
import type { PluginSource } from '../upstream/source.ts';
import { buildClosure, type Closure, changesOf } from './closure.ts';
import { closureConditions, nothingToDo, preflightCondition, resolvedCondition } from './conditions.ts';
import { soakCondition } from './evidence.ts';
import { controllersOn, pinsIn, preflight } from './preflight.ts';
import { brokenHolds, evidenceFor, retraction, stagedMove, stagedRevision } from './stage.ts';

export interface Context {
  runtime: Runtime;
  fleet: Fleet;
  source: PluginSource;
}

/** The tracker runs no pre-flight, and needs only the rest. */
export interface CheckContext extends Context {
  foresee: Foresee;
}

export interface Assessment {
  status: CandidateStatus;
  checks: Condition[];
  /** What a promotion would write. */
  promotable?: Move;
  /** What keeps it from being Ready, besides the checks. */
  obstacle?: Condition;
}

/** Where a profile stands: what its candidates are built on. */
interface StartingPoint {
  current: Revision;
  list: ProfileList;
  /** A digest of all that a closure depends on besides upstream. */
  basisFor(updates: Updates, core: string): string;
}

/** Undefined while the profile is broken, or its status has yet to catch up with an edit of its plugin set. */
export async function startingPointOf(profile: Profile, fleet: Fleet): Promise<StartingPoint | undefined> {
  const inputs = await inputsInFleet(profile, fleet).catch(reportable);
  if (inputs instanceof Error) return undefined;
  const locked = fleet.revisions.lockedFor(inputs.digest);
  const current = locked && locked === profile.status?.revision && (await fleet.revisions.get(locked));
  if (!current) return undefined;
  const { list } = inputs;
  const basisFor = (updates: Updates, core: string): string => {
    const age = updates === 'Security' ? undefined : profile.spec.minimumReleaseAge;
    return digestOf([profile.metadata.name, locked, core, [...heldIn(list)].sort(), ...(age ? [age] : [])]);
  };
  return { current, list, basisFor };
}

const releasedBy = ({ spec: { minimumReleaseAge } }: Profile, now: Date): Date | undefined =>
  minimumReleaseAge ? new Date(now.getTime() - durationMs(minimumReleaseAge)) : undefined;

async function closureOf(
  { runtime, fleet, source }: Context,
  { spec: { updates, from }, status = {} }: Candidate,
  { profile, core, ...startingPoint }: StartingPoint & { profile: Profile; core: string },
): Promise<Closure> {
  // What a person is reviewing stays as it is, whatever upstream releases meanwhile. A pack is pushed on purpose.
  const unchanged = status.basis === startingPoint.basisFor(updates, core);
  const kept = unchanged && status.revision && (await fleet.revisions.get(status.revision));
  if (kept && status.changes && !(await source.isCurated?.(core))) return { revision: kept, changes: status.changes };
  const origin = { ...startingPoint, catalog: await source.catalog(core) };
  if (from) {
    const revision = await stagedRevision(fleet, from);
    const settings = await fleet.parseFor(fleet.namespace)('changedSettings', origin.current.jcasc, revision.jcasc);
    const jcascSettings = settings.length > 0 ? settings.slice(0, 100) : undefined;
    return { revision, changes: { ...(await changesOf(updates, revision, origin)), jcascSettings } };
  }
  return buildClosure(updates, core, origin, updates === 'Security' ? undefined : releasedBy(profile, runtime.now()));
}

/** Upstream is not asked again after a yes, so that no outage delays a promotion. */
async function isListed(candidate: Candidate, core: string, basis: string, source: PluginSource): Promise<boolean> {
  if (candidate.spec.updates !== 'Core') return true;
  if (candidate.status?.basis === basis && conditionOf(candidate, 'Resolved')?.reason === 'Resolved') return true;
  const patches = await source.ltsPatches().catch(reportable);
  const newest = patches instanceof Error ? undefined : patches.get(lineOf(core));
  return newest !== undefined && !isOlderCore(newest, core);
}

/** A Stage candidate must also respect the profile's holds, and one that `follows` made must have soaked. */
async function withStageChecks(
  { fleet }: Context,
  { spec: { from }, status: before }: Candidate,
  profile: Profile,
  assessment: Required<Omit<Assessment, 'obstacle'>>,
): Promise<Assessment> {
  if (!from) return assessment;
  const { status, checks, promotable } = assessment;
  const other = fleet.profiles.get(from.profileRef);
  const inputs = other && (await inputsInFleet(other, fleet).catch(reportable));
  const held = brokenHolds(promotable.list, promotable.revision, from);
  const evidence = evidenceFor(fleet, from, profile, before?.evidence);
  const soak = soakCondition(from.profileRef, evidence);
  const waits = from.followed && !evidence.soaked && status.phase === 'Ready' && !held;
  const unlessHeld = waits ? 'Pending' : status.phase;
  return {
    status: { ...status, phase: held ? 'Failed' : unlessHeld, evidence },
    checks: [...checks.map((each) => (each.type === held?.type ? held : each)), soak],
    promotable: stagedMove(promotable.revision, promotable.list, inputs instanceof Error ? undefined : inputs?.list),
    obstacle: waits ? soak : undefined,
  };
}

/** Runs the checks for this core. One that has nothing to offer has none to run, and gives why it is over. */
export async function assess(
  context: CheckContext,
  candidate: Candidate,
  { profile, core }: { profile: Profile; core: string },
): Promise<Assessment | { over: Condition; changes?: CandidateChanges } | undefined> {
  const { fleet, source } = context;
  const startingPoint = await startingPointOf(profile, fleet);
  if (!startingPoint) return undefined;
  const { from } = candidate.spec;
  const retracted = from && (await retraction(fleet, from, profile));
  if (retracted) return { over: retracted };
  const basis = startingPoint.basisFor(candidate.spec.updates, core);
  const closure = await closureOf(context, candidate, { ...startingPoint, profile, core }).catch(reportable);
  if (closure instanceof Error) {
    return {
      status: { phase: 'Pending', basis, evidence: candidate.status?.evidence },
      checks: [condition('Resolved', false, closure.reason, closure.message)],
    };
  }
  const noImage = missingImage(core, fleet.defaults.get('default')?.spec.image);
  const checks = [
    resolvedCondition(candidate.spec, core, await isListed(candidate, core, basis, source)),
    ...closureConditions(core, 'conflicts' in closure ? closure.conflicts : [], noImage),
  ];
  if ('conflicts' in closure) return { status: { phase: 'Failed', basis }, checks };

  const { revision, changes } = closure;
  if (revisionDigest(revision) === profile.status?.revision)
    return { over: nothingToDo(candidate.spec, changes), changes };
  const digest = await fleet.revisions.save(revision);
  const servable = servableVerdict(fleet.updateCenters.get(UPDATE_CENTER_NAME), digest);
  const controllers = controllersOn(profile.metadata.name, fleet.controllers.list(), fleet.profiles.list());
  const findings = await preflight(controllers, revision.plugins, pinsIn(fleet), (controller) =>
    context.foresee(controller, { digest, core, profile: profile.metadata.name }, revision),
  );
  const unlessFailed = servable.status === 'True' ? 'Ready' : 'Pending';
  return withStageChecks(context, candidate, profile, {
    status: {
      phase: noImage ? 'Failed' : unlessFailed,
      revision: digest,
      basis,
      changes,
      preflight: findings,
    },
    checks: [...checks, servable, preflightCondition(findings)],
    promotable: { revision, list: startingPoint.list },
  });
}
