import { pods } from '../../../kube/builtin.ts';
import { reloadFailure } from '../../bundles/check-answer.ts';
import { showsChanges } from '../../bundles/exported.ts';
import type { BlueprintRef } from '../../kinds/release.ts';
import { type Blueprint, jcascOf, markerOf } from '../blueprint.ts';
import { JenkinsError, type ReloadResult } from '../jenkins-client.ts';
import type { Seen } from '../observe.ts';
import { withFileNames } from '../workload/files.ts';
import { witnessPath } from '../workload/layout.ts';
import type { World } from '../world.ts';

/** A change to a pod makes the kubelet refresh its mounts now, rather than within two minutes. */
const REFRESH = 'instar.dev/configuration';
const RETRY_MS = 5 * 60_000;

/**
 * Has Jenkins load this blueprint's JCasC, once. Gives nothing while there is no result yet.
 * A reload that fails halfway may have set the marker, so without its answer only the export can confirm it.
 */
export async function reload(
  world: World,
  seen: Seen,
  ref: BlueprintRef,
  blueprint: Blueprint,
): Promise<ReloadResult | 'unconfirmed' | undefined> {
  const { controller, pod, jenkins } = seen;
  const marker = markerOf(controller, ref);
  const memory = world.memoryOf(controller);
  const last = memory.lastReload?.marker === marker ? memory.lastReload : undefined;
  if (last && !last.result.ok && Date.now() - last.at < RETRY_MS) return last.result;
  if (!jenkins || !pod) return undefined;

  if (pod.metadata.annotations?.[REFRESH] !== marker) {
    const metadata = { uid: pod.metadata.uid, annotations: { [REFRESH]: marker } };
    await world.client.patch(pods, pod.metadata, { metadata });
  }
  try {
    if (jenkins.loaded === marker) {
      if (last) return last.result;
      const before = seen.applied ? jcascOf(seen.applied) : [];
      return showsChanges(await jenkins.client.export(), jcascOf(blueprint), before) ? { ok: true } : 'unconfirmed';
    }
    if (!(await jenkins.client.sees(witnessPath(marker)))) return undefined;
    world.runtime.fence();
    memory.loaded = undefined;
    const answer = await jenkins.client.reload();
    const shown = answer.ok && (await jenkins.client.loadedConfiguration(marker)) === marker;
    const reason = answer.ok ? 'Jenkins reported success, but does not show the new version.' : answer.reason;
    memory.lastReload = {
      marker,
      at: Date.now(),
      result: shown ? answer : { ok: false, reason: worded(reason, blueprint) },
    };
    return memory.lastReload.result;
  } catch (error) {
    if (error instanceof JenkinsError) return undefined;
    throw error;
  }
}

function worded(reason: string, blueprint: Blueprint): string {
  const files = jcascOf(blueprint);
  return reloadFailure(withFileNames(reason, files), files);
}
