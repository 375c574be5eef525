import { type Pod, secrets, secretValue } from '../../kube/builtin.ts';
import { CAME_LATE } from '../../kube/late-claims.ts';
import { adminSecretName, type Blueprint, markerOf } from '../blueprints/blueprint.ts';
import { JCASC_PLUGIN } from '../bundles/lock.ts';
import { JenkinsClient, JenkinsError } from '../client/client.ts';
import { blueprintsNamedBy, type Controller } from '../kinds/controller.ts';
import { policyOf, termsOf } from '../policy/policy.ts';
import { standstillBefore } from '../policy/standstill.ts';
import { isReady } from '../verification/pod.ts';
import { jenkinsURL } from '../workload/layout.ts';
import { type ControllerDeps, podOf } from './deps.ts';
import { healthOf, isBrieflySilent, podDigestOf } from './health.ts';
import type { Jenkins, Observed } from './observed.ts';

/** Reads the caches and asks Jenkins how it is. It changes nothing. */
export async function observe(deps: ControllerDeps, controller: Controller): Promise<Observed> {
  const { metadata, spec, status = {} } = controller;
  const at = deps.runtime.now();
  const blueprints = await readBlueprints(deps, controller);
  const found = podOf(deps, controller);
  const present = found?.metadata.deletionTimestamp ? undefined : found;
  const pod = present?.metadata.uid === status.retiredPod ? undefined : present;

  const origin = blueprintsNamedBy(status).find((ref) => ref.pod === podDigestOf(pod));
  const madeFrom = origin && blueprints.get(origin.digest);
  const listens = pod && isReady(pod);
  const report = listens ? await readJenkins(deps, controller, pod, (madeFrom?.edits ?? spec).uriPrefix) : undefined;
  const expected = origin === status.applied || origin === status.bundle?.available?.blueprint;
  const applied = status.applied && blueprints.get(status.applied.digest);
  const evidence = { controller, applied, pod, running: expected ? madeFrom : undefined, report };
  const reload = status.bundle?.reload;
  return {
    controller,
    status,
    at,
    health: healthOf(evidence, deps.runtime.now()),
    policy: policyOf(deps.fleet),
    blueprints,
    statefulSet: deps.statefulSets.get(metadata),
    pod,
    retiredPodRemains: present !== pod,
    podIsGoing: found !== present,
    brieflySilent: isBrieflySilent(evidence, deps.runtime.now()),
    jenkins: report instanceof JenkinsError ? undefined : report,
    ...termsOf(deps.fleet, controller, deps.runtime.now()),
    ...(deps.lateClaims.has(controller, status.release?.operationUID) && { postponed: CAME_LATE }),
    standstill: standstillBefore(controller, deps.fleet),
    stageSoaks: deps.fleet.following(status.applied?.profile ?? '').map((each) => each.spec.follows?.soakSeconds ?? 0),
    reloaded: reload && deps.answers.get(controller, 'reload', reload.since)?.answer,
  };
}

async function readBlueprints({ fleet }: ControllerDeps, controller: Controller): Promise<Map<string, Blueprint>> {
  const blueprints = new Map<string, Blueprint>();
  for (const ref of blueprintsNamedBy(controller.status)) {
    const blueprint = blueprints.get(ref.digest) ?? (await fleet.blueprints.get(controller, ref));
    if (blueprint) blueprints.set(ref.digest, blueprint);
  }
  return blueprints;
}

function readJenkins(
  deps: ControllerDeps,
  controller: Controller,
  pod: Pod,
  uriPrefix?: string,
): Promise<Jenkins | JenkinsError> {
  const url = jenkinsURL(pod.status?.podIP ?? '', uriPrefix);
  const { applied, bundle: { available, reload } = {} } = controller.status ?? {};
  return askJenkins(deps, controller, { url }, async (client) => {
    const report = { ...(await client.report()), url };
    const configurable = report.plugins.some(({ id, active }) => id === JCASC_PLUGIN && active);
    if (!applied || !configurable || !(applied.bundle || available)) return report;
    // The marker takes an export to read, and within one boot only a reload changes it.
    if (reload && reload.state !== 'Failed') deps.answers.forget(controller, 'marker');
    const expected = markerOf(controller, (available?.state === 'Reloading' && available.blueprint) || applied);
    const read = (): Promise<string | undefined> => client.loadedConfiguration(expected);
    const marker = await deps.answers.ask(controller, 'marker', report.session, read);
    // With no marker it has read other files, and the bundle is not applied.
    return { ...report, marker: marker ?? (applied.bundle && '') };
  });
}

/** Every request to a Jenkins goes through here, so that a slow one holds no worker. Its failure is given, not thrown. */
export async function askJenkins<T>(
  deps: ControllerDeps,
  controller: Controller,
  { url }: Pick<Jenkins, 'url'>,
  question: (client: JenkinsClient) => Promise<T>,
): Promise<T | JenkinsError> {
  try {
    const credentials = await credentialsOf(deps, controller);
    return await deps.offWorker(question(new JenkinsClient({ dispatcher: deps.jenkinsPool, url, ...credentials })));
  } catch (error) {
    if (!(error instanceof JenkinsError)) throw error;
    if (error.reason === 'CredentialsRejected') deps.answers.forget(controller, 'credentials');
    return error;
  }
}

function credentialsOf(deps: ControllerDeps, controller: Controller): Promise<{ username: string; token: string }> {
  const name = controller.spec.credentialsSecretRef?.name ?? adminSecretName(controller);
  return deps.answers.ask(controller, 'credentials', name, async () => {
    const secret = await deps.client.get(secrets, { namespace: controller.metadata.namespace, name });
    // `echo token > file` leaves a newline.
    const [username, token] = [secretValue(secret, 'username')?.trim(), secretValue(secret, 'token')?.trim()];
    if (username && token) return { username, token };
    throw new JenkinsError('CredentialsRejected', `Secret ${name} must exist, with the keys username and token.`);
  });
}
