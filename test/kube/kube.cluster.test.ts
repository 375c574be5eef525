import { pino } from 'pino';
import { Registry } from 'prom-client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Lexer, parseAllDocuments } from 'yaml';
import { connect } from '../../src/cli/connect.ts';
import { claimantsOf } from '../../src/jenkins/brood/claims.ts';
import { startBrood } from '../../src/jenkins/brood/start.ts';
import { watchFleet } from '../../src/jenkins/fleet.ts';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { updateCenters } from '../../src/jenkins/kinds/update-center.ts';
import { Activity, entriesOf, JOURNAL } from '../../src/kube/activity.ts';
import { configMaps, events, leases } from '../../src/kube/builtin.ts';
import { Caches } from '../../src/kube/caches.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { ConfigMaps } from '../../src/kube/config-maps.ts';
import { LateClaims } from '../../src/kube/late-claims.ts';
import { lead } from '../../src/kube/lead.ts';
import { Leadership } from '../../src/kube/lease.ts';
import { queueMetrics, Runtime } from '../../src/kube/runtime.ts';
import { queuePerSet } from '../../src/metal/bios/checks.ts';
import { isHalted } from '../../src/metal/bios/set/status.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { userOf } from '../api/rest.ts';
import { kubeconfigTests } from '../cli/kubeconfig.ts';
import { startProxy } from '../faults/proxy.ts';
import { useSandbox } from '../sandbox.ts';

const sandbox = await useSandbox({ operator: false });
const { client, namespace } = sandbox;
const log = pino({ level: 'silent' });

function untilTestEnds() {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return stop.signal;
}

const map = (name, data = {}, labels = {}) => ({ metadata: { namespace: 'default', name, labels }, data });
const names = (cache) => cache.list().map(({ metadata }) => metadata.name);

describe('a cache', () => {
  test('shows its own writes at once, and never goes back', async () => {
    const caches = new Caches(client, log, untilTestEnds());
    const cache = caches.watch(configMaps, { labels: { test: 'own' } });
    const seen = [];
    cache.onChange((_, { next }) => seen.push(next?.data.n));
    await caches.synced();

    const { metadata } = await caches.client.create(configMaps, map('own', { n: '0' }, { test: 'own' }));
    for (let n = 1; n <= 20; n++) {
      await caches.client.patch(configMaps, metadata, { data: { n: `${n}` } });
      expect(cache.get('default/own').data.n).toBe(`${n}`);
    }
    await caches.client.delete(configMaps, metadata);
    expect(cache.get('default/own')).toBeUndefined();

    await caches.client.create(configMaps, map('unselected'));
    await client.create(configMaps, map('last', { n: 'last' }, { test: 'own' }));
    await expect.poll(() => names(cache)).toEqual(['last']);
    expect(seen).toEqual([...Array.from({ length: 21 }, (_, n) => `${n}`), undefined, 'last']);
  });

  test('lists past one page, and keeps neither managedFields nor the last applied configuration', async () => {
    const many = Array.from({ length: 520 }, (_, n) => map(`page-${n}`, {}, { test: 'pages' }));
    while (many.length) await Promise.all(many.splice(0, 20).map((each) => client.create(configMaps, each)));
    await sandbox.apply({ apiVersion: 'v1', kind: 'ConfigMap', ...map('applied', { a: 'b' }, { test: 'pages' }) });
    const cache = new Caches(client, log, untilTestEnds()).watch(configMaps, { labels: { test: 'pages' } });
    await cache.synced;
    expect(cache.list()).toHaveLength(521);
    expect(JSON.stringify(cache.get('default/applied'))).not.toMatch(/managedFields|last-applied/);
  });

  test.for(['create', 'apply'])('keeps what a late %s brings, though it was looked for too soon', async (write) => {
    const labels = { test: `late-${write}` };
    const caches = new Caches(connect({ kubeconfig: sandbox.kubeconfig }).client, log, untilTestEnds());
    const cache = caches.watch(configMaps, { labels });
    await caches.synced();
    const { transport } = caches.client;
    const send = transport.send.bind(transport);
    const draft = map(labels.test, {}, labels);
    vi.spyOn(transport, 'send').mockImplementation(async (call) => {
      if (call.method !== 'GET') throw new Error('The connection is cut.');
      if (!call.path.endsWith(labels.test)) return send(call);
      const notFound = await send(call).catch((error) => error);
      await client.create(configMaps, draft);
      await expect.poll(() => names(cache)).toEqual([labels.test]);
      throw notFound;
    });
    await expect(caches.client[write](configMaps, draft)).rejects.toThrow('The connection is cut.');
    expect(names(cache)).toEqual([labels.test]);
  });

  test('catches up after the API server restarts', async () => {
    const cache = new Caches(client, log, untilTestEnds()).watch(configMaps, { labels: { test: 'restart' } });
    const { metadata } = await client.create(configMaps, map('before', {}, { test: 'restart' }));
    await expect.poll(() => names(cache)).toEqual(['before']);
    await sandbox.restartApiServer();
    await client.delete(configMaps, metadata);
    await client.create(configMaps, map('after', {}, { test: 'restart' }));
    await expect.poll(() => names(cache)).toEqual(['after']);
  });

  test('goes back with etcd when that is restored, and follows it from there', async () => {
    const labels = { test: 'restore' };
    const contents = (cache) =>
      cache
        .list()
        .map(({ metadata, data }) => `${metadata.name} ${data.n}`)
        .sort();
    for (const name of ['edited', 'deleted']) await client.create(configMaps, map(name, { n: '0' }, labels));
    await sandbox.saveEtcd();
    const { kubeconfig } = sandbox;
    const [own, other] = [client, connect({ kubeconfig }).client].map((each) => new Caches(each, log, untilTestEnds()));
    const caches = [own, other].map((each) => each.watch(configMaps, { labels }));
    const expectAll = (...wanted) => expect.poll(() => caches.map(contents)).toEqual([wanted, wanted]);
    for (let n = 1; n <= 100; n++) await own.client.patch(configMaps, map('edited').metadata, { data: { n: `${n}` } });
    await own.client.create(configMaps, map('made', { n: '0' }, labels));
    await own.client.delete(configMaps, map('deleted').metadata);
    await expectAll('edited 100', 'made 0');

    // The other is held up until all is over, as a paused process is, and so never finds the server out of reach.
    const send = other.client.transport.send.bind(other.client.transport);
    const restoring = sandbox.restoreEtcd();
    vi.spyOn(other.client.transport, 'send').mockImplementation((call) => restoring.then(() => send(call)));
    await restoring;
    await expectAll('deleted 0', 'edited 0');
    await client.patch(configMaps, map('edited').metadata, { data: { n: 'after' } });
    await expectAll('deleted 0', 'edited after');
  });

  test.each([
    ['lags behind its mark', true, true, 2],
    ['has no mark', false, false, 2],
    ['has reached its mark', false, true, 1],
  ])("catches up with another process's when it %s", async (what, lags, marked, lists) => {
    const proxy = await startProxy(sandbox, () => {});
    onTestFinished(proxy.stop);
    const { client: proxied } = connect({
      kubeconfig: sandbox.writeKubeconfig('proxied', sandbox.adminToken, `${proxy.url}/standby`),
    });
    const labels = { test: what.replaceAll(' ', '-') };
    const [leader, standby] = [client, proxied].map((each) => new Caches(each, log, untilTestEnds()));
    const pages = vi.spyOn(standby.client, 'pages');
    const [, cache] = [leader, standby].map((each) => each.watch(configMaps, { labels }));
    const { metadata } = await client.create(configMaps, map(labels.test, { n: '1' }, labels));
    await Promise.all([leader.synced(), standby.synced()]);
    await client.patch(configMaps, metadata, { data: { n: '2' } });
    await expect.poll(() => cache.get(metadata)?.data.n).toBe('2');

    if (lags) proxy.holdWatches(() => new Promise(() => {}));
    await leader.client.patch(configMaps, metadata, { data: { n: '3' } });
    if (!lags) await expect.poll(() => cache.get(metadata).data.n).toBe('3');
    await standby.catchUp(marked ? leader.marks : {});
    expect([cache.get(metadata).data.n, pages.mock.calls.length]).toEqual(['3', lists]);
  });

  test("reads a ConfigMap once for each version, and decodes Windows' UTF-16", async () => {
    const maps = new ConfigMaps(new Caches(client, log, untilTestEnds()));
    let parses = 0;
    const read = maps.reader((files) => `${++parses} ${files.a}`);
    const binaryData = { a: Buffer.from('\uFEFFgit', 'utf16le').toString('base64') };
    const { metadata } = await client.create(configMaps, { ...map('read'), binaryData });
    await expect.poll(() => read(metadata)).toBe('1 git');
    expect(await read(metadata)).toBe('1 git');
    await client.patch(configMaps, metadata, { binaryData: null, data: { a: 'ldap' } });
    await expect.poll(() => read(metadata)).toBe('2 ldap');
    await client.patch(configMaps, metadata, { metadata: { labels: { synced: 'again' } } });
    await expect.poll(() => maps.metadata.get(metadata).metadata.labels?.synced).toBe('again');
    expect(await read(metadata)).toBe('2 ldap');
  });

  test('keeps no more of what it has read than it is allowed', async () => {
    const maps = new ConfigMaps(new Caches(client, log, untilTestEnds()));
    const parsed = [];
    const read = maps.reader((files, { metadata }) => parsed.push(metadata.name) && files.a, 250);
    for (const name of ['x', 'y', 'z']) await client.create(configMaps, map(name, { a: name.repeat(100) }));
    await expect.poll(() => maps.metadata.get('default/z')).toBeDefined();
    for (const name of 'xyxzxy') expect(await read({ namespace: 'default', name })).toBe(name.repeat(100));
    expect(parsed.join('')).toBe('xyzy');
  });

  test("reads a tenant's large bundles on another thread, and lets another tenant's go between them", async () => {
    await sandbox.addNamespace('heavy');
    const data = { 'jenkins.yaml': `x-list: [${Array(20_000).fill(1)}]` };
    const refs = [0, 1, 2, 3, 4, 5].map((n) => ({ namespace: 'heavy', name: `b${n}` }));
    for (const metadata of refs) await client.create(configMaps, { metadata, data });
    const light = await client.create(configMaps, map('light', { 'jenkins.yaml': 'x-a: 1', 'plugins.txt': 'git:1' }));
    const caches = new Caches(client, log, untilTestEnds());
    const fleet = watchFleet(caches, namespace);
    await caches.synced();
    const parsedHere = vi.spyOn(Lexer.prototype, 'lex');
    onTestFinished(() => parsedHere.mockRestore());

    const order = [];
    const read = (ref) => fleet.bundles(ref).then(({ findings }) => order.push(`${ref.name} ${findings.length}`));
    const heavy = refs.map(read);
    await Promise.race(heavy);
    await Promise.all([read(light.metadata), ...heavy]);
    expect(order.slice(0, -1)).toContain('light 0');
    expect(await fleet.bundlePins(light.metadata)).toMatchObject({ pins: [{ id: 'git', version: '1' }] });
    expect(await fleet.pluginSets(refs[0])).toMatchObject({ reason: 'PluginSetInvalid' });
    expect(parsedHere).not.toHaveBeenCalled();
  });
});

describe('a kubeconfig', () => kubeconfigTests(sandbox));

test('a name cannot address another path', async () => {
  await expect(client.get(configMaps, { namespace: 'default', name: '..' })).rejects.toThrow('not a valid object name');
  await expect(client.get(configMaps, { namespace: 'default', name: 'a/status' })).rejects.toThrow('not a valid');
});

describe('leadership', () => {
  const contender = (name, identity, seconds) =>
    new Leadership(client, log, { ref: { namespace, name }, identity, seconds });

  test('passes on when it is released', async () => {
    const [first, second] = [contender('release', 'first', 3600), contender('release', 'second', 3600)];
    await first.acquire(untilTestEnds());
    const acquired = second.acquire(untilTestEnds());
    await expect.poll(() => second.inTouch).toBe(true);
    expect([first.held, second.held]).toEqual([true, false]);
    await first.release({ pods: 7 });
    expect(await acquired).toEqual({ pods: 7 });
    expect([first.held, second.held]).toEqual([false, true]);

    await second.release();
    expect(await first.acquire(untilTestEnds())).toEqual({});
  });

  test('has lapsed in a silent leader by the time that another takes over, who inherits no marks', async () => {
    const earlier = contender('lapse', 'earlier', 3600);
    await earlier.acquire(untilTestEnds());
    await earlier.release({ pods: 7 });
    const [first, second] = [contender('lapse', 'first', 3), contender('lapse', 'second', 3600)];
    await first.acquire(untilTestEnds());
    expect(await second.acquire(untilTestEnds())).toEqual({});
    expect(first.held).toBe(false);
    await first.keep(untilTestEnds());
    await first.release();
    expect((await client.get(leases, { namespace, name: 'lapse' })).spec.holderIdentity).toBe('second');
  });

  /** Stops a leader whose reconcile has written once and goes on with `rest`. Gives what its successor inherits. */
  async function stopDuring(name, rest) {
    const stopping = new AbortController();
    let version = 0;
    const half = (runtime) => {
      runtime.watch(configMaps, { namespace, name });
      const reconcile = async () => {
        const { metadata } = await runtime.client.create(configMaps, { metadata: { namespace, name } });
        version = Number(metadata.resourceVersion);
        stopping.abort();
        await rest(runtime.client, metadata);
      };
      runtime.queue(name, reconcile).add(name);
    };
    const options = { client, log, signal: stopping.signal, namespace, metrics: new Registry() };
    await lead(contender(name, 'first', 3600), options, [half]);
    const marks = await contender(name, 'second', 3600).acquire(untilTestEnds());
    return { marks: Object.values(marks), version };
  }

  test('leaves marks although a reconcile waits for another server, and lets that one write no more', async () => {
    let write = async () => {};
    const { marks, version } = await stopDuring('waiting', (own, ref) => {
      write = () => own.patch(configMaps, ref, { data: { late: '' } });
      return new Promise(() => {});
    });
    expect(marks).toEqual([version]);
    await expect(write()).rejects.toThrow('The lease has run out.');
  });

  test('leaves none while a write is unanswered', async () => {
    const send = client.transport.send.bind(client.transport);
    const withheld = vi.spyOn(client.transport, 'send').mockImplementation(async (call) => {
      const body = await send(call);
      return call.method === 'PATCH' && call.path.endsWith('/unanswered') ? new Promise(() => body.dump()) : body;
    });
    onTestFinished(() => withheld.mockRestore());
    const { marks } = await stopDuring('unanswered', (own, ref) => own.patch(configMaps, ref, { data: { a: '' } }));
    expect(marks).toEqual([]);
  });
});

test('activity keeps the last 500 entries, of which a flood takes only its own, and announces marked news once across restarts', async () => {
  const subject = await client.create(configMaps, map('subject'));
  for (const run of [1, 2]) {
    const activity = new Activity(client, log, 'default');
    await activity.start();
    if (run === 1) await activity.record(provisioningDefaults, subject, { type: 'test.other', message: 'Spared' });
    await activity.record(configMaps, subject, { type: 'test.once', message: 'é'.repeat(2000), once: 'marker' });
    for (let n = 0; n < (run === 1 ? 510 : 0); n++)
      await activity.record(configMaps, subject, { type: 'test.many', message: `${n}` });
    await activity.stop();
  }
  const entries = entriesOf(await client.get(configMaps, { namespace: 'default', name: JOURNAL }));
  expect([entries.length, ...[0, 1, 499].map((index) => entries[index].message)]).toEqual([500, 'Spared', '11', '509']);
  const recorded = await client.list(events, { namespace: 'default' });
  expect(recorded.filter(({ reason }) => reason === 'test.once')).toHaveLength(1);
});

function newRuntime() {
  const metrics = new Registry();
  const shared = { activity: new Activity(client, log, namespace), queueMetrics: queueMetrics(metrics), fence() {} };
  const runtime = new Runtime({ client, log, signal: untilTestEnds(), namespace, metrics, ...shared });
  onTestFinished(() => void runtime.stop());
  return runtime;
}

test("a set's queue and its metrics do not outlive its work, and a busy one stays", async () => {
  const runtime = newRuntime();
  const done = [];
  const add = queuePerSet(runtime, 'check', async (name) => {
    done.push(name);
    return name === 'busy' ? new Date(Date.now() + 3_600_000) : undefined;
  });
  for (const name of ['busy', 'first', 'second', 'first', 'third']) {
    const count = done.length;
    add({ metadata: { name, ownerReferences: [{ kind: 'BIOSVersionSet', name, controller: true }] } });
    await expect.poll(() => done.length).toBe(count + 1);
    await runtime.metrics.metrics();
  }
  const labels = new Set((await runtime.metrics.metrics()).match(/check\/\w+/g));
  expect([...labels].sort()).toEqual(['check/busy', 'check/third']);
});

test('an error that keeps automatic operations from being filed shows on ProvisioningDefaults while it lasts', async () => {
  const [runtime, metadata] = [newRuntime(), { name: 'default' }];
  await client.create(provisioningDefaults, { metadata, spec: {} });
  onTestFinished(() => client.delete(provisioningDefaults, metadata));
  const fleet = watchFleet(runtime, namespace);
  startBrood(runtime, fleet);
  await runtime.synced();
  const broken = vi.spyOn(fleet.operations, 'list').mockImplementation(() => {
    throw new Error('Unforeseen.');
  });
  runtime.start();
  const stalled = async () => conditionOf(await client.get(provisioningDefaults, metadata), 'Stalled')?.message;
  await expect.poll(stalled).toContain('Unforeseen.');
  broken.mockRestore();
  await expect.poll(stalled).toBeUndefined();
});

test("a tenant whose plugin lists wait for the parser holds up nobody else's operation", async () => {
  const runtime = newRuntime();
  onTestFinished(() => sandbox.kubectl(['delete', 'broodoperations,controllers', '--all', '-A']));
  let asked = 0;
  // The first operation starts, and then waits at its target's turn. The others wait at their start.
  const bundlePins = async (ref) =>
    ref.namespace === 'slow' && asked++ > 0 ? new Promise(() => {}) : { readable: true, pins: [] };
  const fleet = { ...watchFleet(runtime, namespace), bundlePins };
  startBrood(runtime, fleet, new LateClaims(runtime, fleet.controllers, claimantsOf));
  await runtime.synced();
  runtime.start();
  async function reprovision(namespace, name) {
    const metadata = { namespace, name };
    await runtime.client.create(controllers, { metadata, spec: { bundleRef: { name } } });
    await client.create(operations, {
      metadata,
      spec: { action: { verb: 'reprovision' }, targets: { names: [name] } },
    });
  }
  for (const name of ['slow', 'quick']) await sandbox.addNamespace(name);
  await reprovision('slow', 'a');
  await expect.poll(() => asked).toBeGreaterThan(1);
  for (const name of 'bcde') await reprovision('slow', name);
  await reprovision('quick', 'ci');
  const claimOn = async (ref) => (await client.get(controllers, ref)).status?.release?.operation;
  await expect.poll(() => claimOn({ namespace: 'quick', name: 'ci' })).toBe('quick/ci');
  expect(await claimOn({ namespace: 'slow', name: 'a' })).toBeUndefined();
});

describe('the operator', () => {
  test('serves probes and metrics, and hands over on SIGTERM', async () => {
    const holder = async () => (await client.get(leases, { namespace, name: 'instar-operator' }))?.spec.holderIdentity;
    const metrics = async (url) => (await fetch(`${url}/metrics`)).text();
    // So long a lease can only change hands by being released.
    const first = await sandbox.operator.start({ INSTAR_LEASE_SECONDS: '3600' });
    const firstUrl = sandbox.operator.url;
    await expect.poll(() => metrics(firstUrl)).toMatch(/^instar_leader 1/m);
    const leader = await holder();
    const second = await sandbox.operator.start();
    await expect.poll(() => second.output()).toContain('standing by');
    expect((await metrics(sandbox.operator.url)).match(/^(# TYPE )?instar_.*/gm)).toEqual([
      '# TYPE instar_leader gauge',
      'instar_leader 0',
    ]);
    expect((await fetch(`${sandbox.operator.url}/healthz`)).status).toBe(200);

    expect(await first.stop('SIGTERM')).toBe(0);
    await expect.poll(() => metrics(sandbox.operator.url)).toMatch(/^instar_leader 1/m);
    expect(await holder()).not.toBe(leader);
  });

  test('names a missing CRD, runs the other half meanwhile, and starts its half once it is there', async () => {
    const crd = 'updatecenters.instar.dev';
    await sandbox.killOperator();
    await sandbox.kubectl(['delete', 'crd', crd]);
    const [operator] = await Promise.all([sandbox.operator.start(), sandbox.api.start()]);
    const metadata = { name: 'default' };
    const biosVersionTemplate = { version: '2.0', image: { URI: 'http://127.0.0.1:1/bios' } };
    const spec = { serverSelector: { matchLabels: { a: 'b' } }, biosVersionTemplate };
    await client.create(biosVersionSets, { metadata, spec });
    await client.create(provisioningDefaults, { metadata, spec: {} });
    const reason = (kind) => async () => conditionOf(await client.get(kind, metadata), 'Ready')?.reason;
    const metrics = async () => (await fetch(`${sandbox.operator.url}/metrics`)).text();
    const admin = userOf(sandbox, { token: sandbox.adminToken });

    await expect.poll(reason(biosVersionSets)).toBe('NoServers');
    await expect.poll(async () => (await admin.ok('listBiosSets')).items).toHaveLength(1);
    const naming = expect.stringContaining(`The CRD ${crd} is not installed`);
    expect(await admin.call('listControllers')).toMatchObject({ status: 503, body: { error: naming } });
    await expect.poll(() => sandbox.kubectl(['get', 'events', '-n', 'default'])).toEqual(naming);
    expect(operator.output()).toEqual(naming);
    expect(await metrics()).toContain(`instar_crd_missing{crd="${crd}"} 1`);
    expect(await reason(provisioningDefaults)()).toBeUndefined();

    await sandbox.installChart(sandbox.values);
    await expect.poll(reason(provisioningDefaults)).toBe('InForce');
    await expect.poll(async () => (await admin.call('listControllers')).status).toBe(200);
    expect(await metrics()).not.toContain('instar_crd_missing{');
    await sandbox.api.stop();
  });

  test('shows an error that lasts as Stalled, on the kinds that configure it too, and halts no rollout for it', async () => {
    const metadata = { name: 'default' };
    const kinds = [biosVersionSets, provisioningDefaults, updateCenters];
    const apiVersion = 'admissionregistration.k8s.io/v1';
    const resources = kinds.map(({ plural }) => `${plural}/status`);
    const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['UPDATE'], resources }];
    const expression = "object.status.conditions.exists(each, each.type == 'Stalled')";
    const policy = { matchConstraints: { resourceRules }, validations: [{ expression, message: 'Hands off.' }] };
    await sandbox.apply(
      { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: policy },
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata,
        spec: { policyName: 'default', validationActions: ['Deny'] },
      },
    );
    const probe = () => client.patch(provisioningDefaults, metadata, {}, { subresource: 'status' });
    await expect.poll(() => probe().catch(({ message }) => message)).toContain('Hands off.');
    await client.patch(biosVersionSets, metadata, { spec: { suspend: true } });
    await client.patch(provisioningDefaults, metadata, { spec: { upgradePolicy: 'manual' } });
    await client.create(updateCenters, { metadata, spec: { storage: { oci: { ref: '127.0.0.1:1/packs' } } } });

    const all = () =>
      Promise.all(kinds.map(async (kind) => conditionOf(await client.get(kind, metadata), 'Stalled')?.message));
    await expect.poll(all).toEqual(kinds.map(() => expect.stringContaining('Hands off.')));
    expect(isHalted(await client.get(biosVersionSets, metadata))).toBe(false);
    const metrics = await (await fetch(`${sandbox.operator.url}/metrics`)).text();
    expect(metrics).toContain('instar_bios_rollout_stalled{set="default"} 0');
    await sandbox.kubectl(['delete', 'validatingadmissionpolicybinding', 'default']);
    await expect.poll(all).toEqual(kinds.map(() => undefined));
    await client.delete(updateCenters, metadata);
  });

  test('exits when its lease is taken', async () => {
    await client.patch(leases, { namespace, name: 'instar-operator' }, { spec: { holderIdentity: 'another' } });
    expect(await sandbox.operator.process.exited).toBe(1);
    expect(sandbox.operator.output()).toContain('The lease has run out.');
  });
});

describe('the chart', () => {
  const template = (...flags) => sandbox.helm(['template', 'instar', 'charts/instar', '-n', namespace, ...flags]);

  test('runs two replicas under restricted pod security', async () => {
    const ready = () => sandbox.kubectl(['get', 'deploy/instar', '-n', namespace, '-o', 'jsonpath={.status.replicas}']);
    await expect.poll(ready).toBe('2');
  });

  test.each([
    ['list secrets', 'no'],
    ['delete persistentvolumeclaims', 'no'],
    ['create pods --subresource=exec', 'no'],
    ['delete controllers', 'no'],
    ['delete pods', 'yes'],
  ])('may the operator %s? %s', async (what, verdict) => {
    const asked = sandbox.kubectl([
      'auth',
      'can-i',
      ...what.split(' '),
      '-A',
      '--as',
      `system:serviceaccount:${namespace}:instar`,
    ]);
    expect((await asked.catch(() => 'no')).trim()).toBe(verdict);
  });

  test("lets nobody sign in another's name, but a backup tool", async () => {
    await sandbox.kubectl([
      'create',
      'clusterrole',
      'signer',
      '--verb=create',
      '--resource=profilecandidates,broodoperations',
    ]);
    const [signer, backup] = [
      await sandbox.addUser('signer', 'signer'),
      await sandbox.addUser('backup', 'cluster-admin'),
    ];
    const admin = { username: 'admin', token: sandbox.adminToken };
    const approve = ({ token }, by) =>
      client.with({ token }).create(candidates, {
        metadata: { generateName: 'signed-' },
        spec: { profileRef: 'none', resolveVersion: '2.528.3', approval: { by, revision: 'r' } },
      });
    const request = ({ token }, requestedBy) =>
      client.with({ token }).create(operations, {
        metadata: { generateName: 'signed-', namespace: 'default' },
        spec: { action: { verb: 'restart' }, targets: { selector: {} }, requestedBy },
      });
    const outcome = (write) =>
      write.then(
        () => 'stored',
        ({ message }) => message,
      );
    for (const sign of [approve, request]) {
      for (const user of [signer, admin]) {
        await expect.poll(() => outcome(sign(user, user.username))).toBe('stored');
        expect(await outcome(sign(user, 'another'))).toContain(`your own user name, ${user.username}`);
      }
      expect(await outcome(sign(backup, 'another'))).toBe('stored');
    }
    const { metadata } = await approve(signer, signer.username);
    const moved = client.patch(candidates, metadata, { spec: { approval: { revision: 'unreviewed' } } });
    expect(await outcome(moved)).toContain('your own user name');
    expect(await outcome(client.patch(candidates, metadata, { metadata: { labels: { a: 'b' } } }))).toBe('stored');
  });

  test('makes an Ingress only with TLS, and refuses values that it does not know', async () => {
    const ingress = ['--set', 'ingress.enabled=true,ingress.host=instar.example.com'];
    await expect(template(...ingress)).rejects.toThrow('tlsSecretName');
    const rendered = await template(...ingress, '--set', 'ingress.tlsSecretName=tls', '-s', 'templates/service.yaml');
    expect(await sandbox.kubectl(['apply', '--dry-run=server', '-f', '-'], rendered)).toContain('ingress.networking');
    await expect(template('--set', 'jenkins.upstreamUrl=x')).rejects.toThrow('upstreamUrl');
  });

  test('ships alerts and a dashboard that use only metrics which the operator has', async () => {
    const rendered = await template(
      '--set',
      'monitoring.prometheusOperator=true,monitoring.grafanaDashboard=true,monitoring.labels.release=p',
      '-s',
      'templates/monitoring.yaml',
    );
    const objects = parseAllDocuments(rendered).map((document) => document.toJS());
    const [{ data }, rules, monitor] = objects.sort((a, b) => a.kind.localeCompare(b.kind));
    expect(monitor.metadata.labels.release).toBe('p');
    expect(rules.spec.groups[0].rules.map(({ alert }) => alert)).toContain('InstarRolloutStalled');
    expect(JSON.parse(data['instar.json']).title).toBe('Instar');
    await sandbox.killOperator();
    const operator = await sandbox.operator.start();
    await expect.poll(() => operator.output()).toContain('reconciling');
    const metrics = await (await fetch(`${sandbox.operator.url}/metrics`)).text();
    for (const name of rendered.match(/instar_\w+/g)) expect(metrics).toContain(`# TYPE ${name} `);
  });

  test('drops the Jenkins half with its permissions', async () => {
    expect(await template()).toContain('statefulsets');
    expect(await template('--set', 'jenkins.enabled=false')).not.toMatch(/statefulsets|name: controllers\.instar\.dev/);
  });
});
