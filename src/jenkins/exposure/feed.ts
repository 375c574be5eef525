import { inLanes } from '../../kube/lanes.ts';
import type { Runtime } from '../../kube/runtime.ts';
import type { Fleet } from '../fleet.ts';
import type { Controller } from '../kinds/controller.ts';
import { CHECK_ANNOTATION } from '../kinds/profile.ts';
import type { Advisory } from '../plugins/advisories.ts';
import { baseline } from '../profiles/match.ts';
import { reportable } from '../profiles/problem.ts';
import type { PluginSource } from '../upstream/source.ts';
import { differingAdvisories, isConcernedBy, type Notices } from './assess.ts';
import { profileNameOf } from './view.ts';

const READ_EVERY_MS = 60 * 60_000;
const RETRY_MS = 60_000;

export type NoticesFor = (controller: Pick<Controller, 'status'>) => Notices | undefined;

/**
 * Keeps the advisories at hand, so that no controller's pass waits for upstream. Each controller is judged by the same
 * catalog as its profile. `onNews` hears of those that must be judged again.
 */
export function startAdvisoryFeed(
  runtime: Runtime,
  fleet: Fleet,
  source: PluginSource,
  onNews: (controller: Controller) => void,
): NoticesFor {
  const byCore = new Map<string, Notices | undefined>();
  const coreFor = (controller: Pick<Controller, 'status'>): string =>
    fleet.profiles.get(profileNameOf(controller) ?? '')?.status?.core ?? baseline.core;

  /** Most advisories are about plugins that a fleet does not have. */
  async function tell(controller: Controller, news: readonly Advisory[]): Promise<void> {
    const { status = {} } = controller;
    // Its own pass says why a blueprint cannot be read.
    const applied = await fleet.blueprints.get(controller, status.applied).catch(() => undefined);
    if (!applied || isConcernedBy(news, status, applied)) onNews(controller);
  }

  const queue = runtime.queue('advisories', async (core) => {
    const onThisCore = (): Controller[] => fleet.controllers.list().filter((each) => coreFor(each) === core);
    const offered = fleet.profiles.list().some(({ status }) => status?.core === core);
    if (!offered && onThisCore().length === 0) return void byCore.delete(core);
    // The profile's UpstreamChecked condition tells of a failure, and the last answer stands.
    const catalog = await source.catalog(core).catch(reportable);
    if (catalog instanceof Error) return new Date(runtime.now().getTime() + RETRY_MS);
    const before = byCore.get(core)?.advisories;
    const news = before && differingAdvisories(before, catalog.advisories);
    const advisories = before && !news?.length ? before : catalog.advisories;
    byCore.set(core, { advisories, newest: catalog.newest });
    if (!news) onThisCore().forEach(onNews);
    else if (news.length > 0) await inLanes(onThisCore(), (each) => tell(each, news));
    return new Date(runtime.now().getTime() + READ_EVERY_MS);
  });

  const readAll = (): void => {
    for (const core of byCore.keys()) queue.add(core);
  };
  fleet.profiles.onChangeOf(
    ({ metadata, status }) => [metadata.annotations?.[CHECK_ANNOTATION], status?.advisories],
    readAll,
  );
  fleet.updateCenters.onChangeOf(({ status }) => status?.packs, readAll);

  return (controller) => {
    const core = coreFor(controller);
    if (!byCore.has(core)) {
      byCore.set(core, undefined);
      queue.add(core);
    }
    return byCore.get(core);
  };
}
