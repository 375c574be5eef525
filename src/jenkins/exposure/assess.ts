import { type Blueprint, coreOf, pluginsOf } from '../blueprints/blueprint.ts';
import type { JenkinsReport } from '../client/client.ts';
import type { ControllerExposure } from '../kinds/common.ts';
import { type ControllerStatus, isReleasing } from '../kinds/controller.ts';
import {
  type Advisory,
  advisoriesOn,
  type Exposure,
  exposures,
  isSameAdvisory,
} from '../plugins/advisories.ts';
import type { Catalog } from '../plugins/catalog.ts';
import { isOlder } from '../plugins/version.ts';

export type Notices = Pick<Catalog, 'advisories' | 'newest'>;

type Entry = ControllerExposure['advisories'][number];

/** What a Jenkins reports is its owner's to choose, and must not fill the status. */
const MAX_ADVISORIES = 200;
const MAX_VERSION_LENGTH = 128;

export interface Evidence {
  /** As this pass has decided it, with the exposure that was last saved. */
  status: ControllerStatus;
  /** The contents of `status.applied`. */
  applied?: Blueprint;
  /** Present when Jenkins has just answered. */
  report?: Pick<JenkinsReport, 'version' | 'plugins'>;
  /** Absent until upstream, or a pack, has told. */
  notices?: Notices;
}

/** What Jenkins says that it runs or, while it is silent, what its pod is made from. */
function installed(applied: Blueprint, { status, report }: Evidence) {
  const cut = (version: string): string => version.slice(0, MAX_VERSION_LENGTH);
  if (report) {
    const active = report.plugins.filter(({ active }) => active);
    const plugins = active.map(({ id, version }) => ({ id, version: cut(version) }));
    return { core: cut(report.version), plugins };
  }
  const { image } = applied.edits;
  const seenToRun = image !== undefined && image === status.lastGood?.imageOverride;
  return { core: seenToRun ? status.jenkinsVersion : coreOf(applied), plugins: pluginsOf(applied) };
}

function sourceOf({ plugin }: Exposure, { revision, bundle, edits }: Blueprint): Entry['source'] {
  if (plugin === undefined) return edits.image ? 'Image' : 'Profile';
  if (revision.plugins.some(({ id }) => id === plugin)) return 'Profile';
  return bundle?.extras.some(({ id }) => id === plugin) ? 'Bundle' : 'Manual';
}

function fixedIn({ id, plugin = '', version }: Exposure, notices: Notices): string | undefined {
  const newest = notices.newest.get(plugin);
  if (!newest || !isOlder(version, newest.version)) return undefined;
  const [open = []] = advisoriesOn([newest], notices.advisories);
  return open.some((each) => each.id === id) ? undefined : newest.version;
}

function whyIncomplete(core: string | undefined, { status, report }: Evidence): string | undefined {
  if (core === undefined) return "Its image's tag names no core, and Jenkins has not reported one.";
  const silent = !report && status.phase === 'Running';
  return silent ? 'Jenkins does not answer, so only what Instar installed is known.' : undefined;
}

/** The advisories that are open on what one controller runs. */
export function exposureOf(evidence: Evidence, now: Date): ControllerExposure | undefined {
  const { status, applied, report, notices } = evidence;
  const [pod, last] = [status.applied?.pod, status.exposure];
  if (pod === undefined) return undefined;
  if (!applied || !notices) {
    const incomplete = 'It has changed since it could last be assessed.';
    return last?.pod === pod ? last : last && { ...last, incomplete };
  }

  const running = installed(applied, evidence);
  const found = exposures(running, notices.advisories).map((exposure): Entry => {
    const source = sourceOf(exposure, applied);
    const since = last?.advisories.find((known) => isSameAdvisory(known, exposure))?.since;
    return {
      ...exposure,
      source,
      since: since ?? now.toISOString(),
      fixedIn: source === 'Profile' ? undefined : fixedIn(exposure, notices),
    };
  });
  // Only Jenkins can tell that a release has closed an advisory, or that a plugin of its own is gone.
  const unconfirmed = (report ? [] : (last?.advisories ?? []))
    .filter(({ source }) => source === 'Manual' || isReleasing(status))
    .filter((known) => !found.some((each) => isSameAdvisory(each, known)));
  const advisories = [...found, ...unconfirmed];
  const tooMany =
    advisories.length > MAX_ADVISORIES && `Only ${MAX_ADVISORIES} advisories are listed.`;
  return {
    pod,
    advisories: advisories.slice(0, MAX_ADVISORIES),
    incomplete: tooMany || whyIncomplete(running.core, evidence),
  };
}

/** Those that only one of the lists has. One that was edited comes in both forms. */
export function differingAdvisories(
  before: readonly Advisory[],
  after: readonly Advisory[],
): Advisory[] {
  const onlyIn = (list: readonly Advisory[], other: readonly Advisory[]): Advisory[] => {
    const texts = new Set(other.map((each) => JSON.stringify(each)));
    return list.filter((each) => !texts.has(JSON.stringify(each)));
  };
  return [...onlyIn(before, after), ...onlyIn(after, before)];
}

/** Whether any of these is about what it is known to run, without asking Jenkins. */
export function isConcernedBy(
  advisories: readonly Advisory[],
  status: ControllerStatus,
  applied: Blueprint,
): boolean {
  const plugins = [...pluginsOf(applied), ...(status.plugins?.unlocked ?? [])];
  return (
    exposures({ core: status.jenkinsVersion ?? coreOf(applied), plugins }, advisories).length > 0
  );
}
