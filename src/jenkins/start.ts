import { LateClaims } from '../kube/late-claims.ts';
import type { Runtime } from '../kube/runtime.ts';
import { claimantsOf } from './brood/claims.ts';
import { startBrood } from './brood/start.ts';
import { startCandidates } from './candidates/start.ts';
import { startTracker } from './candidates/tracker.ts';
import { measureControllers } from './controllers/metrics.ts';
import { startControllers } from './controllers/start.ts';
import { startExposure } from './exposure/start.ts';
import { watchFleet } from './fleet.ts';
import { startHistory } from './history/start.ts';
import { UPDATE_CENTER_NAME } from './kinds/update-center.ts';
import { startProfiles } from './profiles/start.ts';
import { startCandidateRehearsals } from './rehearsals/candidates.ts';
import { startRehearsals } from './rehearsals/reconcile.ts';
import { startUpdateCenter } from './updatecenter/reconcile.ts';
import { storedLedger } from './upstream/ledger.ts';
import { needsLogin } from './upstream/login.ts';
import { packSource } from './upstream/packs/source.ts';
import { PackStorage } from './upstream/packs/storage.ts';
import { UpdateSite, type UpdateSiteOptions } from './upstream/update-site.ts';

export interface JenkinsOptions {
  /** An empty URL turns upstream off. */
  upstream: UpdateSiteOptions;
  /** Where pods reach the sidecar's update-center port. */
  updateCenterUrl: string;
  historyDays: number;
}

/** Declares the caches and reconcilers of the Jenkins half. */
export function startJenkins(runtime: Runtime, { upstream, updateCenterUrl, historyDays }: JenkinsOptions): void {
  const fleet = watchFleet(runtime, runtime.namespace);
  const storage = new PackStorage({ ...runtime, proxy: upstream.proxy });
  const packs = packSource(storage, () => fleet.updateCenters.get(UPDATE_CENTER_NAME));
  const source =
    upstream.url === '' ? packs : new UpdateSite({ ...upstream, ledger: storedLedger(runtime, fleet.configMaps) });
  const history = startHistory(runtime, fleet, historyDays);
  startProfiles(runtime, fleet, source, history);
  startCandidates(runtime, fleet, source);
  startTracker(runtime, fleet, source, { online: upstream.url !== '' });
  const downloadURL = needsLogin(upstream) ? updateCenterUrl : upstream.url;
  const lateClaims = new LateClaims(runtime, fleet.controllers, claimantsOf);
  const depsFor = startControllers(runtime, fleet, source, { upstreamURL: upstream.url, downloadURL, lateClaims });
  startRehearsals(runtime, fleet, depsFor);
  startCandidateRehearsals(runtime, fleet);
  measureControllers(runtime.metrics, fleet);
  startExposure(runtime, fleet);
  startBrood(runtime, fleet, lateClaims, history);
  startUpdateCenter(runtime, fleet, source, { storage, upstream, url: updateCenterUrl });
}
