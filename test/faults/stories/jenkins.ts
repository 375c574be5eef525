import { operations } from '../../../src/jenkins/kinds/brood-operation.ts';
import { controllers } from '../../../src/jenkins/kinds/controller.ts';
import { profiles } from '../../../src/jenkins/kinds/profile.ts';
import { configMaps, pods, statefulSets } from '../../../src/kube/builtin.ts';
import { until } from '../../../src/sandbox/process.ts';

export const reasonsOf = ({ status }) => Object.fromEntries(status.conditions.map((each) => [each.type, each.reason]));

/** A namespace and a profile of the run's own. Its revision is its own too, since the JCasC names the run. */
export async function jenkinsFleet({ sandbox, name: namespace, defer, pass }, versions = { version: '2.528.1' }) {
  const { client, kubelet } = sandbox;
  const profile = { name: namespace };
  const automatic = () => client.list(operations, { namespace: sandbox.namespace });
  await sandbox.addNamespace(namespace);
  await client.create(configMaps, {
    metadata: { namespace: sandbox.namespace, name: namespace },
    data: { 'plugins.txt': 'git\nconfiguration-as-code' },
  });
  const jcasc = { content: `jenkins:\n  labelString: ${namespace}\n` };
  await client.create(profiles, {
    metadata: profile,
    spec: { ...versions, pluginSetRef: profile, jcasc },
  });
  defer(async () => {
    for (const { metadata } of await client.list(controllers, { namespace }))
      await client.delete(controllers, metadata);
    for (const { metadata } of await automatic()) await client.delete(operations, metadata);
    await client.delete(profiles, profile);
    // A pod that went only during the next run would count as down there.
    await until('the pods to go', async () => (await client.list(pods, { namespace })).length === 0);
  });
  defer(
    kubelet.jenkins.faults.onChange.add((change) => {
      const text = `Jenkins ${change.name} ${change.action}`;
      return change.namespace === namespace && pass(text, text, change.moment);
    }),
  );

  const get = (name) => client.get(controllers, { namespace, name });
  return {
    get,
    automatic,
    isResolved: async () => (await client.get(profiles, profile)).status?.revision,
    status: async (name) => (await get(name)).status ?? {},
    counts: (name) => kubelet.jenkins.counts(namespace, name),
    jenkins: (name) => kubelet.jenkins.get(namespace, name),
    add: (name, spec) =>
      client.apply(controllers, { metadata: { namespace, name }, spec: { profileRef: namespace, ...spec } }),

    /** How a controller has ended: by its status, by its objects, and by Jenkins itself. */
    async outcomeOf(name) {
      const ref = { namespace, name };
      const { phase, jenkinsVersion, release, due, applied, lastGood } = (await get(name)).status;
      const { boot, quietingDown } = kubelet.jenkins.get(namespace, name);
      const [set, pod] = [await client.get(statefulSets, ref), await client.get(pods, { ...ref, name: `${name}-0` })];
      return {
        status: { phase, jenkinsVersion, due, release: release && `${release.state} ${release.reason}` },
        conditions: reasonsOf(await get(name)),
        verified: applied.digest === lastGood?.digest,
        podIsCurrent: pod.metadata.labels['controller-revision-hash'] === set.status.updateRevision,
        jenkins: { core: boot.core, quietingDown: !!quietingDown },
      };
    },
  };
}
