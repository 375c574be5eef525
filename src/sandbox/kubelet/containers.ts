import { Home } from '../jenkins/container.ts';
import { type Exit, JENKINS_PORT, Jenkins } from '../jenkins/jenkins.ts';
import { passesProbe } from '../jenkins/server.ts';
import { environmentOf } from './environment.ts';
import { jenkinsContainerOf, pull } from './images.ts';
import { type Installation, isInstaller, presumeInstallation, readInstallation, runInstaller } from './installer.ts';
import type { ContainerSpec } from './node.ts';
import { NotYet } from './sources.ts';
import type { PodWorker } from './worker.ts';

const SUCCESS: Exit = { code: 0, log: '' };

/** Takes a pod through its life. Any container but Jenkins and its installer simply works. */
export async function runContainers(worker: PodWorker): Promise<void> {
  const { node, pod, status, volumes } = worker;
  const jenkins = jenkinsContainerOf(pod);
  if (jenkins) {
    await worker.retry(
      () => volumes.findClaims(),
      (message) => Object.assign(status, { unschedulable: `0/1 nodes are available: ${message}.` }),
    );
    status.unschedulable = undefined;
  }
  await worker.bind();
  // A missing ConfigMap or Secret shows in no status: the pod just stays Pending.
  if (jenkins) await worker.retry(() => volumes.refresh());
  status.address = node.addresses.next();

  let presumed: Installation | undefined;
  for (const container of pod.spec?.initContainers ?? []) {
    if (jenkins && isInstaller(container)) presumed = await install(worker, container);
    status.terminated(container, SUCCESS);
  }
  for (const container of pod.spec?.containers.filter((container) => container !== jenkins) ?? []) {
    status.running(container);
    status.ready(container, true);
  }
  if (jenkins) await keepJenkinsRunning(worker, jenkins, status.address, presumed);
  else worker.report();
}

/** Returns what it presumes to be installed, when the script is skipped. */
async function install(worker: PodWorker, container: ContainerSpec): Promise<Installation | undefined> {
  for (let failures = 1; ; failures++) {
    const installer = { container, volumes: worker.volumes, env: (await prepare(worker, container)).env };
    if (worker.node.settings.initContainers === 'skip') return presumeInstallation(installer);
    worker.status.running(container);
    worker.report();
    const exit = await runInstaller(installer, worker.signal);
    if (exit.code === 0) return undefined;
    await backOff(worker, container, exit, failures);
  }
}

async function keepJenkinsRunning(worker: PodWorker, spec: ContainerSpec, address: string, presumed?: Installation) {
  const { node, pod, status, volumes, signal } = worker;
  const { namespace = '', name: podName, uid, ownerReferences } = pod.metadata;
  const name = ownerReferences?.find(({ kind }) => kind === 'StatefulSet')?.name ?? podName;
  for (let failures = 1; ; failures++) {
    const { core, env } = await prepare(worker, spec);
    const homePath = env.JENKINS_HOME ?? '/var/jenkins_home';
    const homeId = volumes.claimAt(spec, homePath) ?? uid;
    const home = node.homes.get(homeId) ?? new Home();
    node.homes.set(homeId, home);
    const installation = presumed ?? (await readInstallation(volumes.hostPath(spec, homePath)));
    signal.throwIfAborted();

    const readFile = (path: string) => volumes.read(spec, path);
    const jenkins = new Jenkins({ namespace, name, address, core, env, readFile, ...installation }, home, node.fleet);
    const probe = () => {
      status.ready(spec, isReady(jenkins, spec));
      worker.report();
    };
    jenkins.on('up', probe).on('health', probe);
    jenkins.once('up', () => {
      failures = 1;
    });
    status.running(spec);
    probe();

    const terminate = () => jenkins.terminate();
    signal.addEventListener('abort', terminate);
    const exit = await jenkins.run();
    signal.removeEventListener('abort', terminate);
    await backOff(worker, spec, exit, failures);
  }
}

function isReady(jenkins: Jenkins, { readinessProbe, ports }: ContainerSpec): boolean {
  if (!readinessProbe) return true;
  if (!readinessProbe.httpGet) return jenkins.state === 'up';
  const { path = '/', port } = readinessProbe.httpGet;
  const number = ports?.find(({ name }) => name === port)?.containerPort ?? port;
  return number === JENKINS_PORT && passesProbe(jenkins, path);
}

/** Pulls the image and gathers the environment, waiting for as long as either is impossible. */
async function prepare(worker: PodWorker, container: ContainerSpec) {
  const { node, pod, status } = worker;
  const { image = '' } = container;
  const core = await worker.retry(
    () => pull(node, image) ?? Promise.reject(new NotYet(`Back-off pulling image "${image}"`)),
    (message) => status.waiting(container, 'ImagePullBackOff', message),
  );
  const env = await worker.retry(
    () => environmentOf(node.client, pod.metadata.namespace, container),
    (message) => status.waiting(container, 'CreateContainerConfigError', message),
  );
  return { core, env: { JENKINS_VERSION: core, ...env } as Record<string, string> };
}

/** Only a second failure in a row is called a crash loop. */
async function backOff(worker: PodWorker, container: ContainerSpec, exit: Exit, failures: number): Promise<void> {
  worker.status.terminated(container, exit);
  if (failures > 1) {
    const message = `back-off restarting failed container=${container.name} pod=${worker.pod.metadata.name}`;
    worker.status.waiting(container, 'CrashLoopBackOff', message);
  }
  worker.report();
  await worker.pause(failures);
}
