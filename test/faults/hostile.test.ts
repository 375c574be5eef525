import { describe, expect, onTestFinished, test } from 'vitest';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { profiles } from '../../src/jenkins/kinds/profile.ts';
import { updateCenters } from '../../src/jenkins/kinds/update-center.ts';
import { entriesOf, JOURNAL } from '../../src/kube/activity.ts';
import { configMaps, secrets } from '../../src/kube/builtin.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { biosVersions } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { bmcSecrets, bmcs, servers } from '../../src/metal/kinds/inventory.ts';
import { startServers } from '../../src/sandbox/servers.ts';
import { newTeam } from '../jenkins/controllers/team.ts';
import { useSandbox } from '../sandbox.ts';

const sandbox = await useSandbox({ kubelet: { initContainers: 'skip' }, values: { bios: { pollSeconds: 0.2 } } });
const { client } = sandbox;
const ready = async (kind, ref) => conditionOf(await client.get(kind, ref), 'Ready');
const failures = () => sandbox.operator.output().match(/.*"reconcile failed".*/g) ?? [];

/** The API server lets an immutable ConfigMap be deleted and made again. */
async function overwrite(ref, text) {
  const { metadata, data } = await client.get(configMaps, ref);
  const { name, namespace, labels, ownerReferences } = metadata;
  await client.delete(configMaps, ref);
  const damaged = Object.fromEntries(Object.entries(data).map(([key, value]) => [key, text(value)]));
  await client.create(configMaps, { metadata: { name, namespace, labels, ownerReferences }, data: damaged });
}

async function whileStopped(step) {
  await sandbox.killOperator();
  await step();
  await sandbox.operator.start();
}

test('malformed objects of every kind say what is wrong, and the sound ones are reconciled among them', async () => {
  const namespace = 'hostile';
  await sandbox.addNamespace(namespace);
  const inOurs = (name, data) => client.create(configMaps, { metadata: { namespace: sandbox.namespace, name }, data });
  const bomb = [...'abcdefghi'].map((c, i) => `${c}: &${c} [${Array(9).fill(i ? `*${'abcdefghi'[i - 1]}` : 'x')}]`);
  await client.create(configMaps, { metadata: { namespace, name: 'bomb' }, data: { 'jenkins.yaml': bomb.join('\n') } });
  await client.create(secrets, { metadata: { namespace, name: 'odd' }, stringData: { username: '\n', tokn: '☃' } });
  await inOurs('bomb', { 'plugins.yaml': bomb.join('\n') });
  await inOurs('prototype', { 'plugins.txt': '__proto__:1\nconstructor:1' });

  const fleet = await startServers(sandbox, { name: 'sound', count: 1 });
  const template = fleet.template('2.0.0');
  const protocol = { name: 'Redfish', port: fleet.bmcs[0].port, scheme: 'http' };
  const inline = (address, secret) => ({ bmc: { address, protocol, bmcSecretRef: { name: secret } } });
  await client.create(bmcSecrets, { metadata: { name: 'junk' }, data: { username: '%%%', password: '\u0000' } });
  await client.create(bmcs, { metadata: { name: 'nowhere' }, spec: { protocol, bmcSecretRef: { name: 'sound' } } });
  const badServers = {
    'no-bmc': {},
    'no-address': { bmcRef: { name: 'nowhere' } },
    'bad-address': inline('<not a host>', 'sound'),
    'bad-secret': inline('127.0.0.1', 'junk'),
    'bad-uri': { ...inline('127.0.0.1', 'sound'), systemURI: '/redfish/v1/%\n ☃' },
  };
  for (const [name, spec] of Object.entries(badServers)) {
    await client.create(servers, { metadata: { name }, spec: { systemUUID: '__proto__', ...spec } });
  }

  const pod = (podTemplate) => ({ resourceOverlay: { podTemplate } });
  const windows = [{ cron: '0 0 31 2 *', duration: '-1h', timeZone: 'Mars/Olympus' }];
  const set = { serverSelector: { matchLabels: { no: 'such' } }, biosVersionTemplate: template };
  const cases = [
    [controllers, pod({ spec: { containers: 'x', volumes: 5 } })],
    [controllers, pod({ spec: { containers: [null], initContainers: [[]], volumes: [null] } })],
    [controllers, pod({ spec: null, metadata: 'x' })],
    [controllers, pod({ spec: { containers: [{ name: 'jenkins', env: { a: 1 }, securityContext: [] }] } })],
    [controllers, { bundleRef: { name: 'bomb' } }],
    [controllers, { bundleRef: { name: 'a..b' } }],
    [controllers, { credentialsSecretRef: { name: 'odd' } }],
    [controllers, { persistence: { size: '0' } }],
    [profiles, { version: '2.401.1', pluginSetRef: { name: 'bomb' } }],
    [profiles, { version: '2.528.1', pluginSetRef: { name: 'prototype' } }],
    [profiles, { version: '2.401.2', jcasc: { content: '['.repeat(100_000) } }],
    [profiles, { version: '2.528.1', jcasc: { requiredPlugins: ['../x', ''] } }],
    [candidates, { profileRef: 'missing', resolveVersion: '2.528.3' }],
    [operations, { action: { verb: 'restart' }, targets: { names: ['missing'], namespaces: ['kube-system'] } }],
    [provisioningDefaults, { execution: { windows } }, 'default'],
    [updateCenters, { storage: { oci: { ref: '<no>/plugins' } } }, 'default'],
    [biosVersionSets, { ...set, execution: { windows } }],
    [biosVersions, { ...template, serverRef: { name: 'missing' } }],
    ...Object.keys(badServers).map((name) => [biosVersions, { ...template, serverRef: { name } }]),
  ].map(([kind, spec, name], index) => {
    const metadata = { name: name ?? `bad-${index}`, namespace: kind.scope === 'Namespaced' ? namespace : undefined };
    return { kind, metadata, spec };
  });
  for (const { kind, metadata, spec } of cases) {
    await client.create(kind, { metadata, spec });
    onTestFinished(() => client.delete(kind, metadata));
  }

  const unexplained = async () => {
    const found = await Promise.all(cases.map(({ kind, metadata }) => ready(kind, metadata)));
    const explains = (each) => each?.status === 'False' && each.reason !== 'Starting';
    return cases.filter((_, index) => !explains(found[index])).map(({ kind, metadata }) => kind.kind + metadata.name);
  };
  await (await newTeam(sandbox)).start();
  const sound = { metadata: { name: 'sound' }, spec: { ...set, serverSelector: fleet.selector } };
  await client.create(biosVersionSets, sound);
  await expect.poll(() => ready(biosVersionSets, sound.metadata)).toMatchObject({ status: 'True' });
  await expect.poll(unexplained).toEqual([]);
  expect(failures()).toEqual([]);
});

describe('damaged records', () => {
  const bundle = (version) => ({ 'jenkins.yaml': `jenkins:\n  systemMessage: v${version}\n` });

  test('a revision, a blueprint and the journal are written again, and nothing restarts', async () => {
    const team = await (await newTeam(sandbox, { plugins: 'git' })).start();
    const { applied } = await team.status();
    const revision = { namespace: sandbox.namespace, name: `revision-${applied.revision}` };
    const blueprint = { namespace: team.namespace, name: `ci-blueprint-${applied.digest}` };
    const journal = { namespace: sandbox.namespace, name: JOURNAL };
    const contents = async (ref) => (await client.get(configMaps, ref))?.data;
    const sound = [await contents(revision), await contents(blueprint)];

    await whileStopped(async () => {
      await overwrite(revision, (text) => text.replace('"5.8.0"', '"5.7.0"'));
      await overwrite(blueprint, (text) => text.slice(0, 50));
      await client.apply(configMaps, { metadata: journal, data: { entries: '[{"id":', announced: '\u0000' } });
    });
    await expect.poll(async () => [await contents(revision), await contents(blueprint)]).toEqual(sound);
    await newTeam(sandbox);
    await expect.poll(async () => entriesOf({ data: await contents(journal) })).not.toEqual([]);
    await team.reaches({ phase: 'Connected', applied });
    expect(team.counts.boots).toBe(1);
  });

  test('a blueprint that cannot be drawn again lets no waiting bundle version in', async () => {
    const team = await newTeam(sandbox);
    await team.writeBundle(bundle(1));
    await team.start({ bundleRef: { name: 'bundle' } });
    await team.writeBundle(bundle(2));
    await team.reaches({ bundle: { available: { state: 'Waiting' } } });
    const { applied } = await team.status();
    const pod = await team.pod();

    await client.delete(configMaps, { namespace: team.namespace, name: `ci-blueprint-${applied.digest}` });
    await expect.poll(() => team.reason('Ready')).not.toBe('Connected');
    expect([await team.reason('Ready'), (await team.status()).applied]).toEqual(['BlueprintMissing', applied]);
    expect((await team.pod()).metadata.uid).toBe(pod.metadata.uid);
  });

  test("a newer Instar's blueprint is left as it is, and the Controller says so", async () => {
    const team = await (await newTeam(sandbox)).start();
    const blueprint = { namespace: team.namespace, name: `ci-blueprint-${(await team.status()).applied.digest}` };
    await whileStopped(() => overwrite(blueprint, (text) => text.replace('"format":1', '"format":2')));
    await expect.poll(async () => (await team.condition('Ready')).message).toContain('has format 2');
    expect((await client.get(configMaps, blueprint)).data['blueprint.json']).toContain('"format":2');
  });
});
