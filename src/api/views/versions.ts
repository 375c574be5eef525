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

export function candidateView(
  candidate: Candidate,
  profile: Profile | undefined,
  visible: Visible,
): Output<'getCandidate'> {
  return {
    ...(visible.wholeFleet ? candidate : withOwnPreflight(candidate, visible.controllers)),
    line: profile?.spec.version,
    controllers: countsOf(profile, visible),
    warnings: promotionWarnings(candidate, profile),
  };
}

function withOwnPreflight(candidate: Candidate, _controllers: Controller[]): Candidate {
  return candidate;
}
