import { join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import { conditionOf } from '../../src/kube/conditions.ts';
import { biosVersions, reasonOf, stateOf } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { servers } from '../../src/metal/kinds/inventory.ts';
import { approvalPatch, WAVE_LABEL } from '../../src/metal/kinds/marks.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { type FleetOptions, startServers } from '../../src/sandbox/servers.ts';

/** A path among real Redfish captures and metal-operator's CRDs. Skips the test where there are none. */
export function realMetal({ skip }: TestContext, path: string) {
  const { INSTAR_TEST_DATA } = process.env;
  skip(!INSTAR_TEST_DATA, 'INSTAR_TEST_DATA does not name a folder of Redfish captures');
  return join(INSTAR_TEST_DATA ?? '', path);
}

/** For tests that run side by side, where the global `expect.poll` cannot tell whose it is. */
export const eventually = (context: TestContext, read: () => unknown) => context.expect.poll(read, { interval: 150 });

export const flashesAndReboots = ({ servers }) => servers.map(({ host }) => [host.flashes, host.reboots]);

/** A fleet, with a set of the same name and short ways to watch both. */
export async function rollout(sandbox: Sandbox, context: TestContext, options: FleetOptions) {
  const { client } = sandbox;
  const { name } = options;
  const fleet = await startServers(sandbox, { rackPrefix: name, ...options });
  const childRef = (index = 0) => ({ name: `${name}-${fleet.servers[index].name}` });
  const child = (index = 0) => client.get(biosVersions, childRef(index));
  const set = () => client.get(biosVersionSets, { name });
  const verdict = (version) => version && `${stateOf(version)} ${reasonOf(version)}`;
  return {
    ...fleet,
    ...fleet.servers[0],
    set,
    child,
    childRef,
    server: (index = 0) => client.get(servers, { name: fleet.servers[index].name }),
    start: (template = {}, spec = {}) =>
      client.create(biosVersionSets, {
        metadata: { name },
        spec: {
          serverSelector: fleet.selector,
          biosVersionTemplate: { ...fleet.template('2.0.0'), ...template },
          ...spec,
        },
      }),
    /** Waits until a server asks for approval, and gives it with the bare label. */
    async approve(index = 0) {
      await this.childIs('Pending AwaitingApproval', index);
      await client.patch(servers, { name: fleet.servers[index].name }, approvalPatch);
    },
    /** Puts a server in a later wave. Within one, the canary is whichever has its BMC's answer first. */
    sendLast: (index = 0) =>
      client.patch(servers, { name: fleet.servers[index].name }, { metadata: { labels: { [WAVE_LABEL]: '2' } } }),
    edit: (spec) => client.patch(biosVersionSets, { name }, { spec }),
    /** Waits for a state and a reason, such as "Failed FlashFailed", and returns the message. */
    async childIs(expected: string, which: number | string = 0) {
      let last: Awaited<ReturnType<typeof child>>;
      await eventually(context, async () => {
        last = await (typeof which === 'string' ? client.get(biosVersions, { name: which }) : child(which));
        return verdict(last);
      }).toBe(expected);
      return conditionOf(last, 'Ready')?.message;
    },
    /** Waits for the reason of the set's Ready condition, and for any counters, and returns its message. */
    async setIs(reason: string, counters = {}, setName = name) {
      let message = '';
      await eventually(context, async () => {
        const found = await client.get(biosVersionSets, { name: setName });
        const ready = conditionOf(found, 'Ready');
        message = ready?.message ?? '';
        return {
          ...found?.status,
          reason: ready?.reason,
          current: found?.status?.observedGeneration === found?.metadata.generation,
        };
      }).toMatchObject({ reason, current: true, ...counters });
      return message;
    },
    /** Waits until no session, claim or finalizer is left, and checks that no flash was cut short. */
    async letGo() {
      await eventually(context, () => fleet.bmcs.filter(({ sessions }) => sessions.open > 0).length).toBe(0);
      await eventually(context, async () => {
        const all = await client.list(servers, { labels: fleet.selector.matchLabels });
        return all.filter(({ metadata }) => metadata.finalizers || metadata.annotations?.['instar.dev/bios-version']);
      }).toEqual([]);
      expect(fleet.servers.filter(({ host }) => host.interruptions > 0)).toEqual([]);
    },
  };
}
