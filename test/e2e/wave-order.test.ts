import { expect, test } from 'vitest';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { newTeam } from '../jenkins/controllers/team.ts';
import { useSandbox } from '../sandbox.ts';

const sandbox = await useSandbox({ kubelet: { initContainers: 'skip' } });
const { client } = sandbox;

test('a later wave waits, and says so, while an earlier one cannot record that it is due', async () => {
  sandbox.site.release('2.528.3');
  const [first, second] = [await newTeam(sandbox), await newTeam(sandbox)];
  await first.start({ rolloutWave: 1 });
  await second.start({ rolloutWave: 2, profileRef: first.namespace });

  const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: 'no-status' }];
  const rule = { apiGroups: ['*'], apiVersions: ['*'], operations: ['UPDATE'], resources: ['controllers/status'] };
  const expression = `request.namespace != '${first.namespace}'`;
  await sandbox.apply(
    {
      ...{ apiVersion, kind: 'ValidatingAdmissionPolicy', metadata },
      spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression, message: 'Hands off.' }] },
    },
    {
      ...{ apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata },
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  );
  const probe = () => client.patch(controllers, first.ref, { status: {} }, { subresource: 'status' });
  await expect.poll(() => probe().catch(({ message }) => message)).toContain('Hands off.');

  const filed = async () =>
    (await client.list(operations, { namespace: sandbox.namespace })).map(({ spec }) => spec.targets.names);
  const events = () =>
    sandbox.kubectl(['get', 'events', '-n', 'default', '--field-selector=reason=brood.automatic.blocked']);
  const defaults = { name: 'default' };
  const deferred = async () => conditionOf(await client.get(provisioningDefaults, defaults), 'Deferred')?.message;
  const words = `Later waves wait for ${first.namespace}/ci,`;
  await first.editProfile({ resolveVersion: '2.528.3' });
  await expect.poll(async () => (await events()).includes(words) || (await filed()).length > 0).toBe(true);
  expect(await filed()).toEqual([]);
  await client.create(provisioningDefaults, { metadata: defaults, spec: {} });
  await expect.poll(deferred).toContain(words);

  await sandbox.kubectl(['delete', 'validatingadmissionpolicybinding', metadata.name]);
  await expect.poll(() => probe().catch(() => undefined)).toBeDefined();
  // Its backoff has grown meanwhile.
  await first.edit({ rolloutWave: 0 });
  await second.reaches({ phase: 'Connected', jenkinsVersion: '2.528.3' });
  expect(await filed()).toEqual([[`${first.namespace}/ci`, `${second.namespace}/ci`]]);
  expect([(await first.status()).jenkinsVersion, await deferred()]).toEqual(['2.528.3', undefined]);
});
