import { AWAITING_APPROVAL, biosVersions, reasonOf, stateOf } from '../../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../../src/metal/kinds/bios-version-set.ts';
import { servers } from '../../../src/metal/kinds/inventory.ts';
import { approvalPatch, retryPatch } from '../../../src/metal/kinds/marks.ts';
import { startServers } from '../../../src/sandbox/servers.ts';

/**
 * Three servers wait for their owners, of whom two approve, and are flashed one at a time.
 * The first BMC keeps a lasting queue of its updates, and the second does not.
 */
export async function tell({ sandbox, name, defer, pass, asked, begin, end, reach, act }) {
  const { client } = sandbox;
  const fleet = await startServers({ client, defer }, { name, count: 3, makes: ['dell', 'plain'], state: 'Reserved' });
  for (const { name: server, bmc } of fleet.servers) {
    bmc.hook = ({ kind, parameters }, moment) => {
      const text = `BMC ${server} ${parameters.ResetType ?? kind}`;
      return pass(text, text, moment);
    };
  }
  defer(async () => {
    await client.delete(biosVersionSets, { name });
    for (const server of fleet.servers) await client.delete(servers, { name: server.name });
  });
  const approved = fleet.servers.slice(0, 2);
  const approve = (server) => client.patch(servers, { name: server }, approvalPatch);
  const children = async () =>
    (await client.list(biosVersions)).filter(({ spec }) => spec.serverRef.name.includes(name));
  const set = () => client.get(biosVersionSets, { name });
  const spec = {
    serverSelector: fleet.selector,
    biosVersionTemplate: fleet.template('2.0.0'),
    execution: { canary: 0, maxParallel: 1 },
  };

  /** Does as the condition asks: looks at the BMC, and tries again if the request never came. */
  const answered = new Set();
  async function answer(child) {
    const { metadata, spec, status } = child;
    const { host } = fleet.servers.find((each) => each.name === spec.serverRef.name);
    if (reasonOf(child) !== 'FlashOutcomeUnknown' || answered.has(status.finishedAt) || host.flashes > 0) return;
    await approve(spec.serverRef.name);
    await client.patch(biosVersions, metadata, retryPatch);
    answered.add(status.finishedAt);
    asked(reasonOf(child));
  }

  await begin();
  await act('a set', () => client.apply(biosVersionSets, { metadata: { name }, spec }));
  const waiting = async () => (await children()).filter((child) => reasonOf(child) === AWAITING_APPROVAL).length;
  await reach('the wait for approval', async () => (await waiting()) === 3);
  const whileWaiting = fleet.bmcs.flatMap(({ accepted }) => accepted).length;
  for (const server of approved) await act('an approval', () => approve(server.name));
  await reach('two updates', async () => {
    // Each killed operator leaves a session open, which a BMC ends only after many minutes.
    for (const { sessions } of fleet.bmcs) if (sessions.open > 4) sessions.expire();
    for (const child of await children()) if (stateOf(child) === 'Failed') await answer(child);
    const { metadata, status } = await set();
    const held = [metadata, ...(await children()).map((child) => child.metadata)].some(({ finalizers }) => finalizers);
    return status.completedBIOSVersion === 2 && !held;
  });
  await end();

  const stored = await Promise.all(fleet.servers.map((server) => client.get(servers, { name: server.name })));
  return {
    whileWaiting,
    peakDown: fleet.peak.total,
    hosts: fleet.servers.map(({ host: { version, power, flashes, reboots, interruptions } }) => ({
      ...{ version, power },
      ...{ flashes, reboots, interruptions },
    })),
    children: (await children()).map((child) => [stateOf(child), reasonOf(child), child.metadata.finalizers ?? []]),
    servers: stored.map(({ metadata: { labels, annotations, finalizers }, status }) => ({
      ...{ labels, annotations, finalizers },
      version: status.biosVersion,
    })),
  };
}

const updated = { version: '2.0.0', power: 'On', flashes: 1, reboots: 1, interruptions: 0 };

export const ending = {
  whileWaiting: 0,
  peakDown: 1,
  hosts: [updated, updated, { version: '1.0.0', flashes: 0, reboots: 0 }],
  children: [
    ['Completed', 'Updated', []],
    ['Completed', 'Updated', []],
    ['Pending', AWAITING_APPROVAL, []],
  ],
};
