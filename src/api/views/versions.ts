import type { Sources } from '../../jenkins/brood/sources.ts';
import { preflightCondition, summaryOf } from '../../jenkins/candidates/conditions.ts';
import { controllersOn, preflight } from '../../jenkins/candidates/preflight.ts';
import type { Candidate } from '../../jenkins/kinds/candidate.ts';
import type { Controller } from '../../jenkins/kinds/controller.ts';
import type { Profile } from '../../jenkins/kinds/profile.ts';
import type { Output } from '../contract/routes.ts';
import { promotionWarnings } from './gitops.ts';

/** The controllers that a caller may read, and whether they are all there are. */
export interface Visible {
  controllers: Controller[];
  wholeFleet: boolean;
}

function countsOf(profile: Profile | undefined, { controllers }: Visible): Output<'getProfile'>['controllers'] {
  const own = controllers.filter(
    ({ status }) => profile && (status?.desired ?? status?.applied)?.profile === profile.metadata.name,
  );
  return {
    total: own.length,
    connected: own.filter(({ status }) => status?.phase === 'Connected').length,
    behind: own.filter(({ status }) => status?.applied?.revision !== profile?.status?.revision).length,
  };
}

export function profileView(profile: Profile, visible: Visible): Output<'getProfile'> {
  return { ...profile, controllers: countsOf(profile, visible) };
}

/** The pre-flight in a candidate's status is of the whole fleet. A tenant gets one of its own controllers instead. */
async function withOwnPreflight(candidate: Candidate, own: Controller[], fleet: Sources): Promise<Candidate> {
  if (!candidate.status?.preflight) return candidate;
  const closure = await fleet.revisions.get(candidate.status.revision ?? '');
  const concerned = controllersOn(candidate.spec.profileRef, own, fleet.profiles.list());
  const findings = await preflight(closure ? concerned : [], closure?.plugins ?? [], fleet.bundlePins);
  const status = { ...candidate.status, preflight: findings };
  const conditions = status.conditions?.map((each) => {
    if (each.type === 'PreflightChecked') return { ...each, ...preflightCondition(findings) };
    return each.type === 'Ready' && status.phase === 'Ready' ? { ...each, message: summaryOf(status) } : each;
  });
  return { ...candidate, status: { ...status, conditions } };
}

export async function candidateView(
  candidate: Candidate,
  fleet: Sources,
  visible: Visible,
): Promise<Output<'getCandidate'>> {
  const profile = fleet.profiles.get(candidate.spec.profileRef);
  return {
    ...(visible.wholeFleet ? candidate : await withOwnPreflight(candidate, visible.controllers, fleet)),
    line: profile?.spec.version,
    controllers: countsOf(profile, visible),
    warnings: promotionWarnings(candidate, profile),
  };
}
