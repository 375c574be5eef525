import { expect, test } from 'vitest';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { CHECK_ANNOTATION, profiles } from '../../src/jenkins/kinds/profile.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { biosVersions } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { servers } from '../../src/metal/kinds/inventory.ts';
import { freePort } from '../../src/sandbox/process.ts';
import { startServers } from '../../src/sandbox/servers.ts';
import { newTeam } from '../jenkins/controllers/team.ts';
import { useSandbox } from '../sandbox.ts';

const sandbox = await useSandbox({ kubelet: { initContainers: 'skip' }, values: { bios: { pollSeconds: 0.2 } } });
const { client } = sandbox;
const ready = async (kind, ref) => conditionOf(await client.get(kind, ref), 'Ready');

test('an operation or a BIOSVersion whose writes a policy denies says so, and goes on once they are allowed', async () => {
  const team = await (await newTeam(sandbox)).start();
  const fleet = await startServers(sandbox, { name: 'denied', count: 1 });
  const metadata = { name: 'no-claims' };
  const rule = { apiGroups: ['*'], apiVersions: ['*'], operations: ['UPDATE'] };
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const begins = "object.kind == 'Server' ? has(object.metadata.annotations) : has(object.status.startedAt)";
  await sandbox.apply(
    {
      ...{ apiVersion, kind: 'ValidatingAdmissionPolicy', metadata },
      spec: {
        matchConstraints: { resourceRules: [{ ...rule, resources: ['broodoperations/status', 'servers'] }] },
        validations: [{ expression: `!(${begins})`, message: 'Hands off.' }],
      },
    },
    {
      ...{ apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata },
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  );
  const serverRef = { name: fleet.servers[0].name };
  const probe = () => client.patch(servers, serverRef, { metadata: { annotations: { probe: '' } } });
  await expect.poll(() => probe().catch(({ message }) => message)).toContain('Hands off.');

  const restart = { action: { verb: 'restart' }, targets: { names: ['ci'] } };
  const made = [
    [operations, await client.create(operations, { metadata: team.ref, spec: restart })],
    [biosVersions, await client.create(biosVersions, { metadata, spec: { ...fleet.template('2.0.0'), serverRef } })],
  ];
  const all = (type) => () =>
    Promise.all(made.map(async ([kind, object]) => conditionOf(await client.get(kind, object.metadata), type)));
  const stalled = { status: 'True', message: expect.stringContaining('Hands off.') };
  await expect.poll(all('Stalled')).toMatchObject([stalled, stalled]);
  await sandbox.kubectl(['delete', 'validatingadmissionpolicybinding', metadata.name]);
  await expect.poll(all('Ready')).toMatchObject([{ status: 'True' }, { status: 'True' }]);
  expect(await all('Stalled')()).toEqual([undefined, undefined]);
});

test('a controller whose namespace has used up its quota says so, and holds up no operation', async () => {
  const [full, sound] = [await (await newTeam(sandbox)).start(), await (await newTeam(sandbox)).start()];
  const quotas = { apiVersion: 'v1', kind: 'ResourceQuota', plural: 'resourcequotas' };
  const [metadata, hard] = [{ namespace: full.namespace, name: 'quota' }, { configmaps: '1' }];
  await client.create(quotas, { metadata, spec: { hard } });
  await client.patch(quotas, metadata, { status: { hard, used: hard } }, { subresource: 'status' });
  const refused = () => client.create(configMaps, { metadata: { namespace: full.namespace, generateName: 'probe-' } });
  await expect.poll(() => refused().catch(({ status }) => status)).toBe(403);
  await full.edit({ resourceOverlay: { javaOpts: '-Xmx1g' } });
  await expect.poll(async () => (await full.condition('UpgradeBlocked'))?.message).toContain('exceeded quota');

  const ref = { namespace: sandbox.namespace, name: 'both' };
  const targets = { names: [full, sound].map(({ namespace }) => `${namespace}/ci`) };
  await client.create(operations, { metadata: ref, spec: { action: { verb: 'reprovision' }, targets } });
  await expect.poll(async () => (await client.get(operations, ref)).status?.finishedAt).toBeDefined();
  expect([full.counts.boots, sound.counts.boots]).toEqual([1, 2]);
});

test('whatever cannot create an object while a webhook is down says so, and goes on once it is gone', async () => {
  sandbox.site.release('2.528.1');
  const team = await (await newTeam(sandbox)).start();
  const fleet = await startServers(sandbox, { name: 'hooked', count: 1 });
  const metadata = { name: 'default' };
  const resources = [operations, candidates, biosVersions].map(({ plural }) => plural);
  const webhook = {
    name: 'down.example.com',
    clientConfig: { url: `https://127.0.0.1:${await freePort()}` },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const kind = 'ValidatingWebhookConfiguration';
  await sandbox.apply({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata, webhooks: [webhook] });
  const spec = { profileRef: 'none', resolveVersion: '2.528.3' };
  const probe = () => client.create(candidates, { metadata: { generateName: 'probe-' }, spec });
  await expect.poll(() => probe().catch(({ status }) => status)).toBe(500);

  await client.create(provisioningDefaults, { metadata, spec: {} });
  await team.edit({ resourceOverlay: { javaOpts: '-Xmx1g' } });
  sandbox.site.release('2.528.3');
  const profile = { name: team.namespace };
  await client.patch(profiles, profile, { metadata: { annotations: { [CHECK_ANNOTATION]: 'now' } } });
  const set = { serverSelector: fleet.selector, biosVersionTemplate: fleet.template('2.0.0') };
  await client.create(biosVersionSets, { metadata, spec: set });

  const said = async () => [
    await ready(provisioningDefaults, metadata),
    conditionOf(await client.get(profiles, profile), 'UpstreamChecked'),
    await ready(biosVersionSets, metadata),
  ];
  const refused = (reason) => ({ status: 'False', reason, message: expect.stringContaining(webhook.name) });
  await expect.poll(said).toMatchObject(['OperationRefused', 'CandidateRefused', 'ChildRefused'].map(refused));
  await sandbox.kubectl(['delete', kind, metadata.name]);
  await expect.poll(said).toMatchObject([{ reason: 'InForce' }, { reason: 'Checked' }, { reason: 'Completed' }]);
  await expect.poll(() => team.counts.boots).toBe(2);
});
