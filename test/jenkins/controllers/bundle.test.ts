import { describe, expect, onTestFinished, test } from 'vitest';
import { provisioningDefaults } from '../../../src/jenkins/kinds/defaults.ts';
import { configMaps, events } from '../../../src/kube/builtin.ts';
import { useSandbox } from '../../sandbox.ts';
import { newTeam } from './team.ts';

const sandbox = await useSandbox();
// Only a change to the pod brings new files into it, so a reload that does not wait for them is caught.
sandbox.kubelet.settings.volumeLagMs = Number.POSITIVE_INFINITY;

const version = (label, more = {}, jcasc = '') => ({
  'bundle.yaml': `version: "${label}"\n`,
  'jenkins.yaml': `jenkins:\n  systemMessage: v${label}\n${jcasc}`,
  ...more,
});
const withPlugin = (label) => version(label, { 'plugins.txt': 'timestamper' });

async function running(timing = {}, first = version(1), spec = {}) {
  const team = await newTeam(sandbox);
  await team.writeBundle(first);
  await team.start({ bundleRef: { name: 'bundle' }, bundleUpdateTiming: timing, ...spec });
  return {
    ...team,
    message: () => team.jenkins().configuration.jenkins.systemMessage,
    offers: (available) => team.reaches({ bundle: { available } }),
    reports: async () => (await team.status()).bundle.reports,
    async request(value) {
      await team.annotate({ 'instar.dev/bundle-request': value });
      await team.reaches({ bundle: { request: { value } } });
      return (await team.status()).bundle.request;
    },
    async applies(label, report) {
      const done = { toBundleVersion: label, success: true, ongoingAction: false, ...report };
      await expect.poll(async () => (await team.status()).bundle.reports[0]).toMatchObject(done);
      await team.reaches({ phase: 'Connected', applied: { bundle: { version: label } } });
      expect(team.jenkins().configuration.jenkins.systemMessage).toBe(`v${label}`);
    },
  };
}

test('a new controller starts only with a valid bundle', async () => {
  const team = await newTeam(sandbox);
  await team.create({ bundleRef: { name: 'bundle' } });
  await expect.poll(() => team.reason('Ready')).toBe('BundleMissing');
  await team.writeBundle({ 'jenkins.yaml': 'jenkins:\n  a: [\n' });
  await expect.poll(async () => (await team.condition('Ready')).message).toMatch(/rejected.*jenkins\.yaml:\d/);
  await team.writeBundle(withPlugin(1));
  await team.reaches({ phase: 'Connected', bundle: { reports: [{ action: 'CREATE', fromBundleVersion: null }] } });
  expect(team.jenkins().plugins.has('timestamper')).toBe(true);
});

describe('automatically', () => {
  test("reloads on the applied bundle's own setting, and ends on the last of two quick versions", async () => {
    const timing = 'unclassified:\n  bundleUpdateTiming:\n    automaticReload: true\n';
    const team = await running({}, version(1, {}, timing));
    await team.writeBundle(version(2, { 'more.yaml': 'jenkins:\n  numExecutors: 3\n' }, timing));
    await team.applies('2', { action: 'RELOAD', source: 'AUTOMATIC', fromBundleVersion: '1' });
    expect([team.counts.reloads, team.jenkins().configuration.jenkins.numExecutors]).toEqual([1, '3']);
    await team.writeBundle(version(3, {}, timing));
    await team.writeBundle(version(4, {}, timing));
    await team.applies('4');
    expect(team.counts.boots).toBe(1);
    await team.evict();
    expect(team.message()).toBe('v4');
  });

  test('restarts for plugins, without letting a held upgrade out', async () => {
    const team = await running({ automaticReload: true, automaticRestart: true });
    await sandbox.client.create(provisioningDefaults, {
      metadata: { name: 'default' },
      spec: { upgradePolicy: 'manual' },
    });
    onTestFinished(() => sandbox.client.delete(provisioningDefaults, { name: 'default' }));
    await team.editProfile({ resolveVersion: '2.528.2' });
    await expect.poll(() => team.reason('UpgradePending')).toBe('ManualPolicy');
    await team.writeBundle(
      version(2, { 'plugins.txt': 'timestamper' }, 'unclassified:\n  timestamper:\n    allPipelines: true\n'),
    );
    await team.applies('2', { action: 'RESTART', source: 'AUTOMATIC', fromBundleVersion: '1' });
    expect(team.jenkins().boot).toMatchObject({ core: '2.528.1', plugins: { timestamper: '1.30' } });
    expect([team.counts.boots, team.counts.reloads, await team.reason('UpgradePending')]).toEqual([
      2,
      0,
      'ManualPolicy',
    ]);
  });

  test('restarts for JCasC alone when reloading is not on', async () => {
    const team = await running({ automaticRestart: true, skipNewVersions: true });
    await team.writeBundle(version(2));
    await team.applies('2', { action: 'RESTART' });
    expect(team.counts).toMatchObject({ boots: 2, reloads: 0 });
  });

  test('skips, also at a start, until reloadAlwaysOnRestart is set', async () => {
    const team = await running({ skipNewVersions: true });
    await team.writeBundle(withPlugin(2));
    await team.offers({ state: 'Skipped' });
    expect((await team.reports())[0]).toMatchObject({ action: 'SKIP', skipped: true, source: 'AUTOMATIC' });
    await team.evict();
    expect(team.message()).toBe('v1');
    await team.edit({ bundleUpdateTiming: { reloadAlwaysOnRestart: true } });
    await expect.poll(async () => (await team.status()).bundle.timing.reloadAlwaysOnRestart).toBe(true);
    await expect.poll(() => staged(team)).toBe(true);
    await team.evict();
    await team.applies('2', { action: 'RESTART' });
  });

  test("rejects what Jenkins' check refuses, and warnings only when told to", async () => {
    const team = await running({ automaticReload: true, rejectWarnings: true });
    await team.writeBundle(version(2, {}, '  numExecutorz: 2\n'));
    await team.offers({ state: 'Rejected', findings: [{ level: 'Error', file: 'jenkins.yaml', line: 3 }] });
    expect((await team.request('reload:2')).accepted).toBe(false);
    const reasons = async () => (await sandbox.client.list(events, { namespace: team.namespace })).map((e) => e.reason);
    await expect.poll(reasons).toContain('bundle.update.rejected');
    await team.writeBundle(version(3, { 'items.yaml': 'items: []' }));
    await team.offers({ version: '3', state: 'Rejected', findings: [{ level: 'Warning', file: 'items.yaml' }] });
    expect(team.counts.reloads).toBe(0);
    await team.edit({ bundleUpdateTiming: { rejectWarnings: false } });
    await team.applies('3');
  });
});

/** Whether the next pod would read version 2. */
async function staged({ namespace }) {
  const files = await sandbox.kubectl(['get', 'sts/ci', '-n', namespace, '-o', 'jsonpath={..configMap.name}']);
  const { data } = await sandbox.client.get(configMaps, { namespace, name: files });
  return Object.values(data).some((text) => text.includes('systemMessage: v2'));
}

describe('by hand', () => {
  test('a version waits through an eviction, and only a request that names it applies it', async () => {
    const team = await running();
    await team.writeBundle(version(2));
    await expect.poll(() => team.reason('BundleUpdatePending')).toBe('ReloadRequired');
    await team.evict();
    expect(team.message()).toBe('v1');

    await team.writeBundle(version(3));
    expect(await team.request('reload:2')).toMatchObject({
      accepted: false,
      message: expect.stringContaining('names another'),
    });
    await team.writeBundle(version(3, {}, '  numExecutors: 9\n'));
    expect(await team.request('reload:3')).toMatchObject({
      accepted: false,
      message: expect.stringContaining('checksum'),
    });
    expect((await team.request('nonsense')).accepted).toBe(false);
    const { checksum } = (await team.status()).bundle.available;
    await team.request(`reload:${checksum}`);
    await team.applies('3', { action: 'RELOAD', source: 'CLI' });
    expect(team.counts.reloads).toBe(1);
  });

  test('a skipped version can still be restarted into, and deleting the source changes nothing', async () => {
    const team = await running({ automaticReload: true });
    await team.writeBundle(withPlugin(2));
    await expect.poll(() => team.reason('BundleUpdatePending')).toBe('RestartRequired');
    expect((await team.request('reload:2')).accepted).toBe(false);
    await team.request(JSON.stringify({ action: 'skip', version: '2', source: 'MANUAL' }));
    expect((await team.reports())[0]).toMatchObject({ action: 'SKIP', source: 'MANUAL' });
    await team.request(JSON.stringify({ action: 'restart', version: '2', source: 'API' }));
    await team.applies('2', { action: 'RESTART', source: 'API' });

    await sandbox.client.delete(configMaps, { namespace: team.namespace, name: 'bundle' });
    await expect.poll(() => team.reason('BundleValid')).toBe('BundleMissing');
    await team.evict();
    expect(team.message()).toBe('v2');
  });

  test('with timing off, nothing is automatic or skippable, and the next start applies it', async () => {
    const resourceOverlay = { javaOpts: '-Dcore.casc.bundle.update.timing.enabled=false' };
    const team = await running({ automaticReload: true }, version(1), { resourceOverlay });
    await team.writeBundle(version(2));
    await team.offers({ state: 'Waiting' });
    expect((await team.request('skip:2')).accepted).toBe(false);
    await expect.poll(() => staged(team)).toBe(true);
    await team.evict();
    await team.applies('2', { action: 'RESTART' });
    expect(team.counts.reloads).toBe(0);
  });
});

describe('a version that passes every check and still fails', () => {
  const poisoned = (team) => team.fault('failApply', (document) => document.jenkins?.systemMessage === 'v2');
  async function isBackOnTheFirst(team, action) {
    await team.reaches({
      phase: 'Connected',
      applied: { bundle: { version: '1' } },
      bundle: { available: { state: 'Failed' } },
    });
    expect((await team.reports())[0]).toMatchObject({ action, success: false, error: expect.any(String) });
    expect([team.message(), await team.reason('BundleValid')]).toEqual(['v1', 'ApplyFailed']);
  }

  test('is reloaded out again', async () => {
    const team = await running({ automaticReload: true });
    poisoned(team);
    await team.writeBundle(version(2));
    await expect.poll(() => team.counts.reloads).toBe(2);
    await isBackOnTheFirst(team, 'RELOAD');
    await team.writeBundle(version(3));
    await team.applies('3');
    expect(team.counts).toMatchObject({ boots: 1, reloads: 3 });
  });

  test('is rolled back after a restart', async () => {
    const team = await running({ automaticRestart: true });
    const lift = poisoned(team);
    await team.writeBundle(withPlugin(2));
    await team.reaches({ release: { state: 'Failed' } });
    await isBackOnTheFirst(team, 'RESTART');
    lift();
    await team.request('restart:2');
    await team.applies('2');
  });

  test('is taken out again after a start', async () => {
    const team = await running({ reloadAlwaysOnRestart: true });
    poisoned(team);
    await team.writeBundle(version(2));
    await expect.poll(() => staged(team)).toBe(true);
    await team.evict();
    await isBackOnTheFirst(team, 'RESTART');
  });
});

test.each(['before', 'after'])('an operator killed %s its reload request reloads once', async (when) => {
  const team = await running({ automaticReload: true });
  const killed = new Promise((resolve) => {
    const lift = team.fault('onChange', async ({ action, moment }) => {
      if (action !== 'reload' || moment !== when) return;
      lift();
      resolve(await sandbox.killOperator());
      return 'drop';
    });
  });
  await team.writeBundle(version(2));
  await killed;
  await sandbox.operator.start();
  await team.applies('2', { action: 'RELOAD' });
  expect(team.counts.reloads).toBe(1);
});
