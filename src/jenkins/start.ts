import type { Runtime } from '../kube/runtime.ts';
import { watchFleet } from './profiles/fleet.ts';
import { pluginSource } from './upstream/source.ts';
import type { UpdateSiteOptions } from './upstream/update-site.ts';

export interface JenkinsOptions {
  /** An empty URL turns upstream off. */
  upstream: UpdateSiteOptions;
}

/** Declares the caches and reconcilers of the Jenkins half. */
export function startJenkins(runtime: Runtime, { upstream }: JenkinsOptions): void {
  const _fleet = watchFleet(runtime, runtime.namespace);
  const _source = pluginSource(upstream);
}
