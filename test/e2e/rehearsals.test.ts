import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { profiles } from '../../src/jenkins/kinds/profile.ts';
import { MANAGED, STEPS } from '../../src/jenkins/rehearsals/layout.ts';
import { configMaps, networkPolicies, nodes, pods, secrets, secretValue } from '../../src/kube/builtin.ts';
import { ownedBy } from '../../src/kube/objects.ts';
import { INSTAR } from '../../src/sandbox/container.ts';
import { run } from '../../src/sandbox/process.ts';
import { userOf } from '../api/rest.ts';
import { executablePath, launch } from '../dashboard/chromium.js';
import { button, card, confirm, go, openTab, shows, signIn } from '../dashboard/tab.ts';
import { useSandbox } from '../sandbox.ts';
import { NEW, team } from './rollout-team.ts';

const sandbox = await useSandbox({ api: true });
const { client, kubelet } = sandbox;
const { faults } = kubelet.jenkins;
sandbox.site.release(NEW);
await client.apply(provisioningDefaults, { metadata: { name: 'default' }, spec: { upgradePolicy: 'manual' } });

const instar = (...args) => run(process.execPath, [INSTAR, ...args], { env: { KUBECONFIG: sandbox.kubeconfig } });
const writeBundle = (namespace, version, systemMessage) =>
  client.apply(configMaps, {
    metadata: { namespace, name: 'bundle' },
    data: { 'bundle.yaml': `version: "${version}"`, 'jenkins.yaml': `jenkins:\n  systemMessage: ${systemMessage}\n` },
  });

/** Connected controllers, and the Ready candidate of their profile. */
async function stage(namespace, specs, plugins?) {
  const fleet = await team(sandbox, expect, namespace, specs, plugins);
  onTestFinished(fleet.remove);
  const name = `${namespace}-2-528-2`;
  await client.ensure(candidates, { metadata: { name }, spec: { profileRef: namespace, resolveVersion: NEW } });
  const status = async () => (await client.get(candidates, { name })).status;
  await expect.poll(status).toMatchObject({ phase: 'Ready' });
  const copies = (resource) => client.list(resource, { namespace, labels: MANAGED });
  const isCopy = (boot, of) => boot.namespace === namespace && boot.name.startsWith(`${of}-rehearsal-`);
  const booted = [];
  onTestFinished(faults.crashAtBoot.add((boot) => void (isCopy(boot, 'ci') && booted.push(boot.core))));
  const rehearsal = async (of = 'ci') =>
    (await client.get(controllers, { namespace, name: of })).status.rehearsals?.at(-1);
  return {
    ...fleet,
    ...{ copies, booted, rehearsal, candidate: name },
    summary: async () => (await status()).rehearsal,
    rehearse: (operation, spec = {}) =>
      fleet.run(operation, { action: { verb: 'rehearse', rehearse: { candidate: name } }, ...spec }),
    leftovers: async () =>
      (await Promise.all([pods, configMaps, networkPolicies].map(copies))).flat().map(({ metadata }) => metadata.name),
    livePods: async () =>
      (await client.list(pods, { namespace })).map(({ metadata }) => `${metadata.name} ${metadata.uid}`),
    /** Makes something go wrong in this controller's copies, on one core or on any. */
    inCopy(kind, of, core?) {
      const lift = faults[kind].add((...given) => isCopy(given.at(-1), of) && (!core || given.at(-1).core === core));
      onTestFinished(lift);
      return lift;
    },
    booting: () => expect.poll(async () => (await copies(pods))[0]?.status?.phase).toBe('Running'),
  };
}

test('a candidate that costs one of three controllers a cloud is rehearsed, and no live pod is touched', async () => {
  const hold = { until: new Date(Date.now() + 86_400_000).toISOString(), reason: 'Release week' };
  const fleet = await stage('three', { api: { hold }, ci: {}, web: {} });
  fleet.jenkins('web').home.clouds.push({ name: 'farm' });
  fleet.jenkins('ci').home.jobs.set('deploy', {});
  fleet.jenkins('ci').home.agents.set('worker', {});
  fleet.inCopy('failToLoad', 'web', NEW);
  const before = await fleet.livePods();

  const dryRun = await instar('rehearse', fleet.candidate, '--dry-run');
  expect(dryRun.stdout).toContain('This rehearses on 3 controllers, at most 1 at a time, and restarts none.');
  const { code, stderr } = await instar('rehearse', fleet.candidate, '--max-parallel', '2', '--watch');
  expect(stderr).toContain('three/web: Failed (CloudsLost) These clouds did not load: farm.');
  expect(code).toBe(4);
  expect(await fleet.leftovers()).toEqual([]);
  await expect.poll(fleet.summary).toMatchObject({
    message: 'Rehearsed on 3 of 3 controllers; 1 loses a cloud.',
    causes: [{ result: 'Failed', reason: 'CloudsLost', controllers: [{ name: 'web' }] }],
  });
  expect(await fleet.livePods()).toEqual(before);
  expect(await fleet.boots()).toEqual({ api: 1, ci: 1, web: 1 });
  expect(fleet.jenkins('web').home).toMatchObject({ clouds: [{ name: 'farm' }], lastCore: '2.528.1' });
  expect((await instar('diff', fleet.candidate)).stdout).toMatch(/Failed +CloudsLost +three\/web +These clouds/);
  expect((await instar('promote', fleet.candidate, '--dry-run')).stderr).toContain('1 loses a cloud');

  // Whoever may read candidates, but only another namespace's controllers, learns nothing of these.
  const outsider = userOf(sandbox, await sandbox.addUser('outsider', 'instar-viewer', 'default'));
  await sandbox.kubectl(['create', 'clusterrole', 'candidates', '--verb=get,list', '--resource=profilecandidates']);
  await sandbox.addUser('outsider', 'candidates');
  await expect.poll(async () => (await outsider.call('getCandidate', { name: fleet.candidate })).status).toBe(200);
  expect(JSON.stringify(await outsider.ok('getCandidate', { name: fleet.candidate }))).not.toMatch(/farm|cloud/);

  await fleet.edit('ci', { resourceOverlay: { javaOpts: '-Dnew=1' } });
  await expect.poll(async () => (await fleet.summary()).stale).toContain('for 1, the controller has changed since');
});

test('a failed boot leaves its log without secrets, and counts only if what runs today boots as a copy', async () => {
  const fleet = await stage('crash', { ci: {}, vault: {} });
  const password = secretValue(await client.get(secrets, { namespace: 'crash', name: 'ci-admin' }), 'password');
  onTestFinished(
    faults.crashAtBoot.add(({ namespace, name, core }) => {
      if (namespace === 'crash' && name.startsWith('ci-') && core === NEW) throw new Error(`No login as ${password}`);
      return false;
    }),
  );
  fleet.inCopy('crashAtBoot', 'vault');
  await fleet.rehearse('try', { execution: { maxParallel: 2 } });
  await fleet.ends('try', 'Failed', { ci: 'Failed BootFailed', vault: 'Failed FailsAsCopy' });
  expect((await fleet.rehearsal()).failedBoot).toMatchObject({
    core: NEW,
    log: expect.stringContaining('No login as ***'),
  });
  await expect.poll(fleet.summary).toMatchObject({
    message: 'Rehearsed on 1 of 2 controllers; 1 does not boot; 1 could not be rehearsed (FailsAsCopy).',
  });
  const stored = await sandbox.kubectl([
    'get',
    'controllers,broodoperations,profilecandidates,events',
    '-A',
    '-o',
    'json',
  ]);
  expect(stored + sandbox.operator.output()).not.toContain(password);
});

test('where the copy cannot be isolated, or has no room, Jenkins never starts in it', async () => {
  const resources = { requests: { memory: '2Gi' } };
  const podTemplate = { spec: { containers: [{ name: 'jenkins', resources }] } };
  const fleet = await stage('open', { ci: { resourceOverlay: { podTemplate } } });
  const refusal = async (name, reason) => {
    await fleet.rehearse(name);
    return (await fleet.ends(name, 'Failed', { ci: `Failed ${reason}` })).targets[0].message;
  };

  kubelet.settings.networkPolicies = 'ignore';
  onTestFinished(() => void Object.assign(kubelet.settings, { networkPolicies: 'enforce' }));
  const { address } = fleet.jenkins('ci').container;
  expect(await refusal('ignored', 'NotIsolated')).toMatch(
    new RegExp(`still reaches ${address}:8080.*does not enforce`),
  );
  kubelet.settings.networkPolicies = 'enforce';

  const metadata = { namespace: 'open', name: 'allow-dns' };
  const spec = { podSelector: {}, policyTypes: ['Egress'], egress: [{ ports: [{ port: 53, protocol: 'UDP' }] }] };
  await client.create(networkPolicies, { metadata, spec });
  expect(await refusal('opened', 'PolicyOpensCopy')).toContain('allow-dns');
  const matchExpressions = [{ key: 'instar.dev/rehearsal', operator: 'DoesNotExist' }];
  await client.patch(networkPolicies, metadata, { spec: { podSelector: { matchExpressions } } });

  const allocate = (memory) =>
    client.patch(nodes, { name: 'sandbox' }, { status: { allocatable: { memory } } }, { subresource: 'status' });
  await allocate('3Gi');
  expect(await refusal('crowded', 'NoRoom').finally(() => allocate(null))).toContain('no room');
  expect([fleet.booted, await fleet.leftovers()]).toEqual([[], []]);

  await fleet.rehearse('mended');
  await fleet.ends('mended', 'Succeeded', { ci: 'Succeeded' });
  expect(fleet.booted).toEqual([NEW]);
});

test('nothing is left after a cancel, a deadline, an opened policy, or a deletion while the operator is dead', async () => {
  const fleet = await stage('tidy', { ci: {} });
  fleet.inCopy('holdBoot', 'ci');
  await fleet.rehearse('canceled');
  await fleet.booting();
  const [{ spec }] = await fleet.copies(networkPolicies);
  expect([spec.policyTypes, spec.egress]).toEqual([['Ingress', 'Egress'], undefined]);

  // To a pass that began a moment earlier, the copy's own blueprint is one that no status names.
  const live = () => client.get(controllers, { namespace: 'tidy', name: 'ci' });
  const unnamed = { namespace: 'tidy', name: 'ci-blueprint-0', labels: { 'instar.dev/controller': 'ci' } };
  await client.create(configMaps, { metadata: { ...unnamed, ownerReferences: [ownedBy(controllers, await live())] } });
  for (const rolloutWave of [1, 2]) {
    await fleet.edit('ci', { rolloutWave });
    await expect.poll(live).toMatchObject({ status: { observedGeneration: (await live()).metadata.generation } });
  }
  expect(await client.get(configMaps, unnamed)).toBeDefined();
  await fleet.steer('canceled', { cancel: true });
  await expect.poll(() => client.get(configMaps, unnamed)).toBeUndefined();
  await expect.poll(() => fleet.report('canceled')).toEqual({ ci: 'Skipped Canceled' });
  expect(await fleet.leftovers()).toEqual([]);

  await fleet.rehearse('late', { targetTimeoutSeconds: 3 });
  await fleet.ends('late', 'Failed', { ci: 'Failed DeadlineExceeded' });
  expect(await fleet.leftovers()).toEqual([]);

  await fleet.rehearse('opened');
  await fleet.booting();
  await client.patch(networkPolicies, (await fleet.copies(networkPolicies))[0].metadata, { spec: { egress: [{}] } });
  await fleet.ends('opened', 'Failed', { ci: 'Failed NotIsolated' });

  await fleet.rehearse('orphaned');
  await fleet.booting();
  await sandbox.killOperator();
  await client.delete(operations, { namespace: 'tidy', name: 'orphaned' });
  await fleet.remove();
  await sandbox.operator.start();
  await expect.poll(fleet.leftovers).toEqual([]);
});

test('a release does not wait for a rehearsal, which takes another turn after it', async () => {
  const fleet = await stage('yield', { ci: {} });
  const letBoot = fleet.inCopy('holdBoot', 'ci');
  await fleet.rehearse('try');
  await fleet.booting();
  await fleet.run('restart', { action: { verb: 'restart' } });
  await fleet.ends('restart', 'Succeeded', { ci: 'Succeeded' });
  letBoot();
  await fleet.ends('try', 'Succeeded', { ci: 'Succeeded' });
  const { release } = (await client.get(controllers, { namespace: 'yield', name: 'ci' })).status;
  expect(release).toMatchObject({ verb: 'restart', state: 'Succeeded' });
  expect(Date.parse((await fleet.rehearsal()).claimedAt)).toBeGreaterThanOrEqual(Date.parse(release.since));
});

test('a profile has its candidates rehearsed once, and REST and MCP start another', async () => {
  const fleet = await stage('itself', { ci: {} });
  await client.patch(profiles, { name: 'itself' }, { spec: { rehearseCandidates: true } });
  await expect.poll(async () => (await fleet.summary())?.message).toBe('Rehearsed on 1 of 1 controller; it passed.');
  const filed = async () =>
    (await client.list(operations, { namespace: sandbox.namespace })).filter(({ spec }) =>
      spec.reason?.includes('itself'),
    );
  await client.delete(operations, (await filed())[0].metadata);

  const promoter = userOf(sandbox, await sandbox.addUser('promoter', 'instar-promoter'));
  const started = await promoter.ok('rehearseCandidate', { name: fleet.candidate });
  expect(started.purpose).toBe(`Rehearse ${fleet.candidate}`);
  const mcp = await promoter.mcp();
  const answer = await mcp.callTool({ name: 'rehearse_version_candidate', arguments: { name: fleet.candidate } });
  expect(answer.isError).toBeFalsy();
  await expect.poll(() => fleet.booted.length).toBe(3);
  await expect.poll(async () => (await fleet.summary()).running).toBeUndefined();
  expect(await filed()).toEqual([]);

  await promoter.ok('promote', { name: fleet.candidate });
  const phase = async () => (await promoter.ok('getCandidate', { name: fleet.candidate })).status.phase;
  await expect.poll(phase).toBe('Promoted');
  expect((await promoter.call('rehearseCandidate', { name: fleet.candidate })).body.code).toBe('CandidateNotReady');
  expect(await fleet.summary()).toMatchObject({ passed: 1 });
});

test('a team, which may not read candidates, rehearses one in its own namespace and in no other', async () => {
  const fleet = await stage('own', { ci: {} });
  const owner = userOf(sandbox, await sandbox.addUser('owner', 'instar-team', 'own'));
  for (const namespace of [undefined, 'default'])
    expect((await owner.call('rehearseCandidate', { name: fleet.candidate, namespace })).status).toBe(403);
  const { metadata } = await owner.ok('rehearseCandidate', { name: fleet.candidate, namespace: 'own' });
  await fleet.ends(metadata.name, 'Succeeded', { ci: 'Succeeded' });
  expect(fleet.booted).toEqual([NEW]);
});

test('a waiting bundle version, and another line, are rehearsed without being applied', async () => {
  await sandbox.addNamespace('bundled');
  await writeBundle('bundled', 1, 'fine');
  const fleet = await stage('bundled', { ci: { bundleRef: { name: 'bundle' } }, plain: {} }, 'configuration-as-code');
  onTestFinished(faults.failApply.add((document) => JSON.stringify(document).includes('poison')));
  const rehearseVersion = async (version, systemMessage) => {
    await writeBundle('bundled', version, systemMessage);
    await expect
      .poll(() => fleet.each(({ status }) => status.bundle?.available?.version))
      .toMatchObject({ ci: `${version}` });
    return instar('rehearse', '--bundle', '-n', 'bundled', '--watch');
  };
  const broken = await rehearseVersion(2, 'poison');
  expect(broken.stderr).toMatch(/ci: Failed \(BootFailed\)/);
  expect(broken.stderr).toContain('plain: Skipped (NoBundleWaiting)');
  expect((await rehearseVersion(3, 'better')).code).toBe(0);
  expect(fleet.jenkins('ci').configuration.jenkins.systemMessage).toBe('fine');

  const spec = { version: '2.516', resolveVersion: '2.516.3', pluginSetRef: { name: 'bundled-set' } };
  await client.create(profiles, { metadata: { name: 'older' }, spec });
  await expect.poll(async () => (await client.get(profiles, { name: 'older' })).status?.revision).toBeDefined();
  const older = ['rehearse', '--to', '2.516', '--profile', 'older', 'ci', '-n', 'bundled', '--watch'];
  expect((await instar(...older)).stderr).toContain('ci: Failed (Downgrade)');
  expect((await instar(...older, '--allow-downgrade')).code).toBe(0);
  expect(fleet.booted.at(-1)).toBe('2.516.3');
  expect(await fleet.each(({ spec }) => spec.version)).toEqual({ ci: '2.528', plain: '2.528' });
  expect(await fleet.boots()).toEqual({ ci: 1, plain: 1 });
});

test.skipIf(!executablePath)('a team rehearses its bundle and its held upgrade in the dashboard', async () => {
  await sandbox.addNamespace('paged');
  await writeBundle('paged', 1, 'fine');
  const fleet = await stage('paged', { ci: { bundleRef: { name: 'bundle' } } }, 'configuration-as-code');
  onTestFinished(faults.failApply.add((document) => JSON.stringify(document).includes('poison')));
  await writeBundle('paged', 2, 'poison');
  await fleet.advance();
  await expect.poll(fleet.pending).toEqual({ ci: 'ManualPolicy' });
  const browser = await launch();
  onTestFinished(() => browser.close());
  const { page } = await openTab(browser, sandbox.api.url);
  await page.goto('/');
  await signIn(page, (await sandbox.addUser('browser', 'instar-team', 'paged')).token);
  await page.getByRole('navigation').waitFor();

  await go(page, '/controllers/paged/ci');
  await confirm(button(card(page, 'Configuration bundle'), 'Rehearse'), 'This rehearses on 1 controller');
  await shows(card(page, 'Rehearsals'), /Bundle version 2\s+Failed/);

  await expect.poll(async () => (await client.list(operations, { namespace: 'paged' }))[0].status.phase).toBe('Failed');
  await go(page, '/operations/new');
  await page.getByRole('radio', { name: /^Rehearse/ }).check();
  await button(page, 'Preview').click();
  await confirm(button(card(page, 'Preview'), 'Start'), 'Rehearse held upgrade?');
  await shows(card(page, 'Targets'), /paged\/ci\s+0\s+Succeeded/);
  expect([fleet.booted.at(-1), await fleet.boots()]).toEqual([NEW, { ci: 1 }]);
});

test('a kubelet that is slow to learn of the closed network does not make the copy seem open', async () => {
  const fleet = await stage('slow', { ci: {} });
  const [list, patch] = [client.list.bind(client), client.patch.bind(client)];
  onTestFinished(() => void vi.restoreAllMocks());
  // So the operator closes the network while the kubelet's second look at it, still open, is on its way.
  vi.spyOn(client, 'patch').mockImplementation(async (...args) => {
    const steps = args[2].status?.initContainerStatuses;
    if (steps?.some(({ name, state }) => name === STEPS.prove && state.running)) await sleep(1500);
    return patch(...args);
  });
  vi.spyOn(client, 'list').mockImplementation(async (...args) => {
    const found = await list(...args);
    if (args[0] === networkPolicies) await sleep(found.some(({ spec }) => spec.egress) ? 1000 : 4000);
    return found;
  });
  await fleet.rehearse('slowly');
  await expect.poll(fleet.rehearsal, { timeout: 120_000 }).toMatchObject({ state: 'Done' });
  expect((await fleet.rehearsal()).outcome).toMatchObject({ reason: 'Passed' });
});
