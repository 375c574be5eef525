import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { profiles } from '../../src/jenkins/kinds/profile.ts';
import { configMaps, events } from '../../src/kube/builtin.ts';
import { conditionOf } from '../../src/kube/conditions.ts';

export const [OLD, NEW] = ['2.528.1', '2.528.2'];

/** A namespace with a profile of its own on OLD, and Connected controllers with these specs. */
export async function team(sandbox, expect, namespace, specs, plugins = 'mailer') {
  const { client } = sandbox;
  const { jenkins } = sandbox.kubelet;
  const list = () => client.list(controllers, { namespace });
  const each = async (read) => Object.fromEntries((await list()).map((one) => [one.metadata.name, read(one)]));
  const operation = (name) => client.get(operations, { namespace, name });
  const editProfile = (spec) => client.patch(profiles, { name: namespace }, { spec });
  const add = (name, spec = {}) =>
    client.create(controllers, {
      metadata: { namespace, name },
      spec: { version: '2.528', profileRef: namespace, ...spec },
    });
  const setPlugins = (text) =>
    client.apply(configMaps, {
      metadata: { namespace: sandbox.namespace, name: `${namespace}-set` },
      data: { 'plugins.txt': text },
    });
  const connected = () =>
    expect.poll(async () => (await list()).filter(({ status }) => status?.phase !== 'Connected')).toEqual([]);

  await Promise.all([sandbox.addNamespace(namespace), setPlugins(plugins)]);
  await client.create(profiles, {
    metadata: { name: namespace },
    spec: { version: '2.528', resolveVersion: OLD, pluginSetRef: { name: `${namespace}-set` } },
  });
  await Promise.all(Object.entries(specs).map(([name, spec]) => add(name, spec)));
  await connected();

  /** Each target's state, with its reason if it has one. */
  const report = async (name) => reportOf(await operation(name));

  return {
    ...{ namespace, add, connected, each, operation, report, setPlugins },
    edit: (name, spec) => client.patch(controllers, { namespace, name }, { spec }),
    steer: (name, spec) => client.patch(operations, { namespace, name }, { spec }),
    cores: () => each(({ status }) => status?.jenkinsVersion),
    pending: () => each((controller) => conditionOf(controller, 'UpgradePending')?.reason),
    jenkins: (name) => jenkins.get(namespace, name),
    boots: () => each(({ metadata }) => jenkins.counts(namespace, metadata.name).boots),
    events: async (reason) => (await client.list(events, { namespace })).filter((event) => event.reason === reason),

    /** Makes something go wrong in the boots of this controller on NEW, until the result is called. */
    fault: (kind, name) =>
      jenkins.faults[kind].add((...given) => {
        const boot = given.at(-1);
        return boot.namespace === namespace && boot.name === name && boot.core === NEW;
      }),

    async advance(resolveVersion = NEW) {
      await editProfile({ resolveVersion });
      await expect.poll(async () => (await client.get(profiles, { name: namespace })).status.core).toBe(resolveVersion);
    },

    run: (name, spec = {}) =>
      client.create(operations, {
        metadata: { namespace, name },
        spec: { action: { verb: 'upgrade' }, targets: { selector: {} }, ...spec },
      }),

    async ends(name, phase, targets?) {
      await expect.poll(async () => (await operation(name)).status?.finishedAt).toBeDefined();
      const { status } = await operation(name);
      expect({ phase: status.phase, targets: reportOf({ status }) }).toMatchObject({
        phase,
        ...(targets && { targets }),
      });
      return status;
    },

    async remove() {
      for (const { metadata } of await list()) await client.delete(controllers, metadata);
    },
  };
}

export function reportOf(operation) {
  const targets = operation?.status?.targets ?? [];
  return Object.fromEntries(targets.map(({ name, state, reason }) => [name, reason ? `${state} ${reason}` : state]));
}
