// Each scene brings the release's operator to a moment and holds it there. It gives what its test needs to go on.
import { expect } from 'vitest';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { biosVersions } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { startServers } from '../../src/sandbox/servers.ts';
import { OLD, team } from '../e2e/rollout-team.ts';

export const setPolicy = ({ client }, upgradePolicy) =>
  client.apply(provisioningDefaults, { metadata: { name: 'default' }, spec: { upgradePolicy } });

export async function approve({ client, kubectl }, candidate, revision) {
  const by = (await kubectl(['auth', 'whoami', '-o', 'jsonpath={.status.userInfo.username}'])).trim();
  await client.patch(candidates, candidate, { spec: { approval: { by, revision } } });
}

const bundle = (version, files = {}) => ({
  data: { 'bundle.yaml': `version: "${version}"`, 'jenkins.yaml': `jenkins:\n  systemMessage: v${version}`, ...files },
});

/** A team in which each controller that is given a bundle has it in a ConfigMap of its own name. */
async function newTeam(sandbox, namespace, specs, plugins = 'configuration-as-code') {
  const { client } = sandbox;
  const publish = (name, files) => client.apply(configMaps, { metadata: { namespace, name }, ...files });
  await sandbox.addNamespace(namespace);
  const named = await Promise.all(
    Object.entries(specs).map(async ([name, { files, ...spec }]) => {
      if (files) await publish(name, files);
      return [name, files ? { ...spec, bundleRef: { name } } : spec];
    }),
  );
  const fleet = await team(sandbox, expect, namespace, Object.fromEntries(named), plugins);
  const status = async (name) => (await client.get(controllers, { namespace, name })).status;
  return {
    ...fleet,
    publish,
    status,
    reaches: (name, fields) => expect.poll(() => status(name)).toMatchObject(fields),
    counts: (name) => sandbox.kubelet.jenkins.counts(namespace, name),
    request: (name, value) =>
      client.patch(
        controllers,
        { namespace, name },
        { metadata: { annotations: { 'instar.dev/bundle-request': value } } },
      ),
  };
}

/** Its plugins are its own, since a halt holds for all who share the revision. */
async function halted(sandbox) {
  const fleet = await newTeam(sandbox, 'halted', { bad: {}, spared: {} }, 'mailer');
  const mend = fleet.fault('crashAtBoot', 'bad');
  await fleet.advance();
  await expect.poll(fleet.pending).toEqual({ bad: 'ReleaseFailed', spared: 'Halted' });
  await fleet.connected();
  mend();
  return fleet;
}

async function settled(sandbox) {
  const podTemplate = { spec: { containers: [{ name: 'jenkins', env: [{ name: 'TZ', value: 'Europe/Zurich' }] }] } };
  const strayByte = Buffer.concat([Buffer.from('jenkins:\n  systemMessage: Zürich\n# '), Buffer.from([0xe9])]);
  const eager = { automaticReload: true, automaticRestart: true };
  const fleet = await newTeam(sandbox, 'settled', {
    plain: {},
    overlay: { uriPrefix: '/ci', resourceOverlay: { javaOpts: '-Xmx1g', podTemplate } },
    image: { resourceOverlay: { image: `example.com/jenkins:${OLD}` } },
    extras: { files: bundle(1, { 'plugins.txt': 'timestamper' }), bundleUpdateTiming: eager },
    bytes: { files: { binaryData: { 'jenkins.yaml': strayByte.toString('base64') } }, bundleUpdateTiming: eager },
    waiting: { files: bundle(1) },
    staged: { files: bundle(1), bundleUpdateTiming: { reloadAlwaysOnRestart: true } },
    skipped: { files: bundle(1) },
  });
  await fleet.publish('waiting', bundle(2));
  await fleet.publish('skipped', bundle(2));
  await fleet.publish('staged', bundle(2, { 'plugins.txt': 'build-timeout' }));
  for (const name of ['waiting', 'skipped', 'staged']) {
    await fleet.reaches(name, { bundle: { available: { state: 'Waiting', checked: true } } });
  }
  await fleet.request('skipped', 'skip:2');
  await fleet.reaches('skipped', { bundle: { available: { state: 'Skipped' } } });
  return fleet;
}

async function held(sandbox) {
  const fleet = await newTeam(sandbox, 'held', { ci: {} });
  await fleet.advance();
  await expect.poll(fleet.pending).toEqual({ ci: 'ManualPolicy' });
  return fleet;
}

async function reviewed(sandbox) {
  const fleet = await newTeam(sandbox, 'reviewed', { ci: {} });
  const ref = { name: 'reviewed-2-528-3' };
  const status = async () => (await sandbox.client.get(candidates, ref))?.status;
  await expect.poll(status).toMatchObject({ phase: 'Ready' });
  return { ...fleet, candidate: { ref, status, revision: (await status()).revision } };
}

/** The promotion has filled its list with a pin for every plugin, and its controller runs them. */
async function promoted(sandbox) {
  const fleet = await newTeam(sandbox, 'promoted', { ci: {} }, 'git');
  const ref = { name: 'promoted-2-528-3' };
  const status = async () => (await sandbox.client.get(candidates, ref))?.status;
  await expect.poll(status).toMatchObject({ phase: 'Ready' });
  const { revision } = await status();
  await approve(sandbox, ref, revision);
  await fleet.reaches('ci', { desired: { revision } });
  await fleet.run('upgrade');
  await expect.poll(() => fleet.report('upgrade')).toEqual({ ci: 'Succeeded' });
  return { ...fleet, revision };
}

async function midRollout(sandbox) {
  const fleet = await newTeam(sandbox, 'rolling', { a: {}, b: {}, c: {}, d: {}, e: { rolloutWave: 1 } });
  const build = fleet.jenkins('b').startBuild({ kind: 'freestyle' });
  const letBoot = fleet.fault('holdBoot', 'c');
  await fleet.advance();
  await fleet.run('upgrade', { execution: { maxParallel: 2 } });
  await expect
    .poll(() => fleet.report('upgrade'))
    .toEqual({
      a: 'Succeeded',
      b: 'Dispatched Draining',
      c: 'Dispatched Replacing',
      d: 'Pending WaitingForSlot',
      e: 'Pending WaitingForWave',
    });
  await expect.poll(() => fleet.counts('c').boots).toBe(2);
  return { ...fleet, build, letBoot };
}

async function midSoak(sandbox) {
  const fleet = await newTeam(sandbox, 'soaking', { canary: {}, other: {} });
  await fleet.advance();
  await fleet.run('upgrade', { execution: { canary: 1, soakSeconds: 3600 } });
  await expect.poll(() => fleet.report('upgrade')).toMatchObject({ other: 'Pending Soaking' });
  return fleet;
}

async function midRollback(sandbox) {
  const fleet = await newTeam(sandbox, 'failing', { ci: {} });
  const isOldPod = ({ namespace, core }) => namespace === 'failing' && core === OLD;
  const letBoot = sandbox.kubelet.jenkins.faults.holdBoot.add(isOldPod);
  fleet.fault('crashAtBoot', 'ci');
  await fleet.advance();
  await fleet.run('upgrade');
  await expect
    .poll(() => sandbox.kubelet.jenkins.find('failing', 'ci'))
    .toMatchObject({ state: 'booting', boot: { core: OLD } });
  await fleet.reaches('ci', { release: { state: 'RollingBack' } });
  return { ...fleet, letBoot };
}

/** A build slipped in before the quiet-down, and the requests to take that back are lost until `mend`. */
async function leftQuiet(sandbox) {
  const fleet = await newTeam(sandbox, 'quiet', { ci: {} });
  let build = null;
  const mend = sandbox.kubelet.jenkins.faults.onChange.add(({ namespace, action }) => {
    if (namespace !== 'quiet') return undefined;
    build ??= fleet.jenkins('ci').startBuild({ kind: 'freestyle' });
    return action === 'cancelQuietDown' && 'drop';
  });
  await fleet.run('restart', { action: { verb: 'restart' } });
  await expect.poll(() => fleet.jenkins('ci').quietingDown).toBeDefined();
  return { ...fleet, build, mend };
}

/** An automatic operation drains a controller for a bundle version that adds a plugin. */
async function midBundleRestart(sandbox) {
  const fleet = await newTeam(sandbox, 'restarting', {
    ci: { files: bundle(1), bundleUpdateTiming: { automaticRestart: true } },
  });
  const build = fleet.jenkins('ci').startBuild({ kind: 'freestyle' });
  await fleet.publish('ci', bundle(2, { 'plugins.txt': 'timestamper' }));
  await fleet.reaches('ci', { release: { state: 'Draining' }, bundle: { available: { state: 'Restarting' } } });
  return { ...fleet, build };
}

/** Keeps back the first answer that it is asked about, for good. `reached` resolves then. */
function lostAnswer() {
  let reach = null;
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  function hook(moment) {
    if (moment !== 'after' || !reach) return undefined;
    reach();
    reach = null;
    return new Promise(() => {});
  }
  return { reached, hook };
}

/** After `strike`, Jenkins has reloaded and the operator waits for the answer. */
async function midReload(sandbox) {
  const fleet = await newTeam(sandbox, 'reloading', {
    ci: { files: bundle(1), bundleUpdateTiming: { automaticReload: true } },
  });
  const { reached, hook } = lostAnswer();
  sandbox.kubelet.jenkins.faults.onChange.add(({ namespace, moment }) => namespace === 'reloading' && hook(moment));
  return { ...fleet, strike: () => fleet.publish('ci', bundle(2)).then(() => reached) };
}

async function newServers(sandbox, name, options) {
  const { client } = sandbox;
  const fleet = await startServers(sandbox, { name, ...options });
  const spec = {
    serverSelector: fleet.selector,
    biosVersionTemplate: fleet.template('2.0.0'),
    execution: { canary: 0, maxParallel: 1 },
  };
  const child = async (number) => (await client.get(biosVersions, { name: `${name}-${name}-${number}` }))?.status;
  return {
    ...fleet,
    start: (more = {}) => client.create(biosVersionSets, { metadata: { name }, spec: { ...spec, ...more } }),
    status: async () => (await client.get(biosVersionSets, { name })).status,
    child,
    waits: (number, reason) => expect.poll(() => child(number)).toMatchObject({ conditions: [{ reason }] }),
  };
}

/** The first server is done, the second is being written, and the third waits. */
async function midFlash(sandbox) {
  const fleet = await newServers(sandbox, 'flashing', { count: 3 });
  fleet.bmcs[1].faults.taskHangs = true;
  // They go in order of name only once every BMC has answered.
  await fleet.start({ suspend: true });
  await Promise.all([1, 2, 3].map((number) => fleet.waits(number, 'AwaitingAdmission')));
  await sandbox.client.patch(biosVersionSets, { name: 'flashing' }, { spec: { suspend: false } });
  await expect.poll(() => fleet.child(2)).toMatchObject({ attempt: { step: 'Follow' } });
  return fleet;
}

/** Of three servers that need approval, the first is being written, the second is approved too, and the third is not. */
async function approved(sandbox) {
  const fleet = await newServers(sandbox, 'approved', { count: 3, state: 'Reserved' });
  const allow = (name) => sandbox.kubectl(['label', 'server', name, 'metal.ironcore.dev/maintenance-approved=true']);
  fleet.bmcs[0].faults.taskHangs = true;
  await allow('approved-1');
  await fleet.start();
  await expect.poll(() => fleet.child(1)).toMatchObject({ attempt: { step: 'Follow' } });
  await allow('approved-2');
  await Promise.all([fleet.waits(2, 'AwaitingAdmission'), fleet.waits(3, 'AwaitingApproval')]);
  return fleet;
}

/** After `strike`, the BMC has taken the update and the operator waits for the answer. */
async function midFlashRequest(sandbox) {
  const fleet = await newServers(sandbox, 'asking', { makes: ['dell'] });
  const { reached, hook } = lostAnswer();
  fleet.bmcs[0].hook = (_change, moment) => hook(moment);
  return { ...fleet, strike: () => fleet.start().then(() => reached) };
}

/** Resolves when all of them stand. Two are requests that would time out, so kill the operator at once. */
export async function setScenes(sandbox) {
  sandbox.site.release('2.528.3');
  const scenes = { halted: await halted(sandbox) };
  await setPolicy(sandbox, 'manual');
  const others = [
    settled,
    held,
    reviewed,
    promoted,
    midRollout,
    midSoak,
    midRollback,
    leftQuiet,
    midBundleRestart,
    midReload,
    midFlash,
    midFlashRequest,
    approved,
  ];
  await Promise.all(others.map(async (scene) => Object.assign(scenes, { [scene.name]: await scene(sandbox) })));
  await Promise.all([scenes.midReload.strike(), scenes.midFlashRequest.strike()]);
  return scenes;
}
