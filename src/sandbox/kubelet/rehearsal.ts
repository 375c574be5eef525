// The init containers of a rehearsal, and the network plugin that they put to the test.
import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSealed } from '../../jenkins/rehearsals/network.ts';
import { networkPolicies } from '../../kube/builtin.ts';
import { Builds } from '../jenkins/builds.ts';
import type { Exit } from '../jenkins/jenkins.ts';
import { layOut, runScript, writeDown } from './installer.ts';
import type { ContainerSpec } from './node.ts';
import type { PodWorker } from './worker.ts';

const SYNC_MS = 100;

export function isRehearsalStep({ command = [] }: ContainerSpec): boolean {
  return command.length === 3 && command[0] === 'sh' && command[1]?.endsWith('/rehearsal.sh') === true;
}

/** Whether nothing can leave the pod. Any rule that lets something out is taken to let out everything. */
export async function isCutOff({ node, pod: { metadata } }: PodWorker): Promise<boolean> {
  if (node.settings.networkPolicies === 'ignore') return false;
  return isSealed(await node.client.list(networkPolicies, { namespace: metadata.namespace }), metadata.labels);
}

/** Runs the script for real. While the pod is cut off, a .curlrc leads its connections to a port that nobody has. */
export async function runRehearsalStep(
  worker: PodWorker,
  container: ContainerSpec,
  env: Record<string, string>,
): Promise<Exit> {
  const { node, pod, volumes, status, signal } = worker;
  const mapped = await layOut(container, env, volumes);
  const live = env.INSTAR_LIVE_HOME && node.homes.get(volumes.claimAt(container, env.INSTAR_LIVE_HOME) ?? '');
  if (live) await writeDown(live, mapped.INSTAR_LIVE_HOME ?? '');

  const curlrc = join(volumes.podDir, '.curlrc');
  async function sync(): Promise<void> {
    await writeFile(`${curlrc}.next`, (await isCutOff(worker)) ? `connect-to = "::${status.address}:1"\n` : '');
    await rename(`${curlrc}.next`, curlrc);
  }
  await worker.retry(sync);
  const running = runScript(container, { ...mapped, CURL_HOME: volumes.podDir }, volumes, signal);
  // The script hardly pauses here, so the network is brought up to date before the cue is.
  const cue = (): string | undefined => volumes.read(container, env.INSTAR_CUE_FILE ?? '');
  let [exit, shown]: [Exit | undefined, string | undefined] = [undefined, undefined];
  while (!exit) {
    exit = await Promise.race([running, sleep(SYNC_MS, undefined)]);
    const [word, files] = [cue(), volumes.files];
    if (word === shown || exit) continue;
    await worker.retry(sync);
    await volumes.writeOut(container, files);
    shown = word;
  }

  // What stands for the rest of its configuration follows the one file that is on disk.
  if (live && existsSync(`${mapped.JENKINS_HOME}/config.xml`)) {
    node.homes.set(pod.metadata.uid, Object.assign(live.copy(), { builds: new Builds() }));
  }
  return exit;
}
