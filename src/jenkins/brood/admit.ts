import { inLanes } from '../../kube/lanes.ts';
import { same } from '../../kube/objects.ts';
import { type FixedRevision, MAX_TARGETS, type TargetReport } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Profile } from '../kinds/profile.ts';
import { meansBaseline } from '../kinds/release.ts';
import { isCoreVersion } from '../plugins/core.ts';
import { matchProfile } from '../profiles/match.ts';
import type { Revision } from '../profiles/revision.ts';
import { Checks } from './checks.ts';
import { fits, judged, skipped, turnedDown, type Verdict } from './report.ts';
import { Refusal, type Selected, selectTargets } from './select.ts';
import { executionOf, type Request, type Sources } from './sources.ts';

/** What is fixed when an operation starts. */
export interface Admission {
  targets: TargetReport[];
  revisions: FixedRevision[];
  /** Those revisions' contents, by digest. The baseline's may not be stored yet. */
  contents: Map<string, Revision | undefined>;
  /** A profile whose last edit is still being resolved. To start now would release what it offered before. */
  unsettled?: Profile;
}

type Fixed = Verdict & { revisionIndex?: number };

export const notFound = skipped('NotFound', 'There is no such Controller.');

export function existing({ controllers }: Sources, target: Selected): Controller | undefined {
  const controller = controllers.get(target);
  return controller?.metadata.deletionTimestamp ? undefined : controller;
}

/** Fixes the targets and a revision for each, and checks them. It writes nothing, and may throw a `Refusal`. */
export async function admit(request: Request, sources: Sources, now: Date): Promise<Admission> {
  refuseUnknownVersion(request, sources.profiles.list());
  const selected = selectTargets(request, sources);
  if (!fits(request.spec, selected)) {
    const message =
      `A report on ${selected.length} targets could outgrow what Kubernetes stores. The limit is ${MAX_TARGETS}, ` +
      'and lower with long names. Split the operation.';
    throw new Refusal('TooManyTargets', message);
  }

  const checks = new Checks(request, sources, now);
  const admission: Admission = { targets: [], revisions: [], contents: new Map() };
  const { revisions, contents } = admission;

  async function fix(controller: Controller): Promise<Fixed> {
    const { match, revision: offered } = checks.offerFor(controller);
    const revision = checks.automatic
      ? dueRevision(controller)
      : request.spec.action.verb === 'restart'
        ? undefined
        : offered;
    if (checks.automatic && !revision) return skipped('NotDue');
    if (!checks.automatic && request.spec.action.verb !== 'restart') {
      if (match.is === 'unresolved') return turnedDown(match.reason, match.message);
      if (match.is === 'profile' && isUnsettled(match.profile)) admission.unsettled = match.profile;
      if (!revision) return turnedDown('ProfileNotReady', 'Its profile has no revision. See the conditions there.');
    }
    if (revision && !revisions.some((each) => same(each, revision))) revisions.push(revision);
    if (revision && !contents.has(revision.digest)) {
      const isBaseline = match.is === 'baseline' && revision.digest === offered?.digest;
      contents.set(revision.digest, isBaseline ? match.revision : await sources.revisions.get(revision.digest));
    }
    const verdict =
      checks.whileWaiting(controller, revision) ??
      (await checks.atItsTurn(controller, revision && contents.get(revision.digest)));
    return {
      state: 'Pending',
      ...verdict,
      revisionIndex: revision && revisions.findIndex((each) => same(each, revision)),
    };
  }

  const oneWave = executionOf(request, sources).order === 'name';
  const targets = await inLanes(selected, async (target): Promise<TargetReport> => {
    const controller = existing(sources, target);
    const wave = oneWave ? 0 : (controller?.spec.rolloutWave ?? 0);
    const verdict: Fixed = controller ? await fix(controller) : notFound;
    return judged({ ...target, wave, revisionIndex: verdict.revisionIndex }, verdict);
  });
  return { ...admission, targets: targets.sort((a, b) => a.wave - b.wave) };
}

function refuseUnknownVersion({ spec }: Request, profiles: Profile[]): void {
  const version = spec.action.upgrade?.targetVersion;
  if (version === undefined || meansBaseline(version)) return;
  if (isCoreVersion(version) && matchProfile({ version }, profiles).is !== 'baseline') return;
  const known = [...new Set(profiles.map((profile) => profile.spec.version))].sort().join(', ') || 'none';
  const message = `targetVersion "${version}" matches no profile's version or LTS line (there are: ${known}). Create the profile first.`;
  throw new Refusal('TargetVersionUnresolved', message);
}

const isUnsettled = ({ metadata, status }: Profile): boolean => status?.observedGeneration !== metadata.generation;

function dueRevision({ status: { due, desired, applied } = {} }: Controller): FixedRevision | undefined {
  const blueprint = [desired, applied].find((each) => due && each?.revision === due.revision);
  return blueprint && { digest: blueprint.revision, core: blueprint.core, profile: blueprint.profile };
}
