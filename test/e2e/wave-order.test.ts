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
  const defaults = { name: 'default' };
  await client.create(provisioningDefaults, { metadata: defaults, spec: {} });
  const [first, second] = [await newTeam(sandbox), await newTeam(sandbox)];
  await first.start({ rolloutWave: 0 });
  await second.start({ rolloutWave: 1, profileRef: first.namespace });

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
  const deferred = async () => conditionOf(await client.get(provisioningDefaults, defaults), 'Deferred')?.message;
  await first.editProfile({ resolveVersion: '2.528.3' });
  await expect.poll(async () => (await deferred()) ?? (await filed())[0]).toBeDefined();
  expect(await filed()).toEqual([]);
  expect(await deferred()).toContain(`${second.namespace}/ci: It waits for ${first.namespace}/ci`);

  await sandbox.kubectl(['delete', 'validatingadmissionpolicybinding', metadata.name]);
  await second.reaches({ phase: 'Connected', jenkinsVersion: '2.528.3' });
  expect(await filed()).toEqual([[`${first.namespace}/ci`, `${second.namespace}/ci`]]);
  expect([(await first.status()).jenkinsVersion, await deferred()]).toEqual(['2.528.3', undefined]);
});
