import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { until } from '../../src/sandbox/process.ts';
import { startProxy } from '../faults/proxy.ts';

/** Admission learns of policies late, but in order: once a new one binds, so does every change before it. */
export async function admissionCatchesUp(sandbox) {
  const name = `mark-${randomUUID()}`;
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name } };
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] };
  const matchConstraints = { resourceRules: [{ ...rule, resourceNames: [name] }] };
  await sandbox.apply(
    {
      ...common,
      kind: 'ValidatingAdmissionPolicy',
      spec: { matchConstraints, validations: [{ expression: 'false' }] },
    },
    { ...common, kind: 'ValidatingAdmissionPolicyBinding', spec: { policyName: name, validationActions: ['Deny'] } },
  );
  const probe = () => sandbox.kubectl(['create', 'configmap', name, '--dry-run=server']).catch(String);
  await until('the policies', async () => (await probe()).includes('denied request'));
}

/** Helm at its slowest: what it has done to admission policies binds by the time that it deletes a CRD. */
export async function slowHelm(sandbox) {
  const proxy = await startProxy(sandbox, async ({ method, path }, moment) => {
    const deletesCrd = method === 'DELETE' && path.includes('/customresourcedefinitions/');
    if (deletesCrd && moment === 'before') await admissionCatchesUp(sandbox);
  });
  onTestFinished(proxy.stop);
  const kubeconfig = sandbox.writeKubeconfig('slow-helm', sandbox.adminToken, `${proxy.url}/helm`);
  return (verb) => sandbox.helm([verb, 'instar', '-n', sandbox.namespace, '--kubeconfig', kubeconfig]);
}
