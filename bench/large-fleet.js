// A fleet for the benchmarks that only read. No operator runs, so the statuses are written here.
import { controllers } from '../dist/jenkins/kinds/controller.js';
import { inLanes } from '../dist/kube/lanes.js';
import { biosVersions } from '../dist/metal/kinds/bios-version.js';
import { biosVersionSets } from '../dist/metal/kinds/bios-version-set.js';
import { servers } from '../dist/metal/kinds/inventory.js';
import { SET_ANNOTATION } from '../dist/metal/kinds/marks.js';
import { range } from './measure.js';

const TEAMS = 100;
const template = { version: '2.0', image: { URI: 'http://127.0.0.1:1/bios' } };

async function addController(client, n) {
  const metadata = { namespace: `team-${n % TEAMS}`, name: `ci-${n}` };
  const controller = await client.create(controllers, { metadata, spec: { version: '2.528' } });
  const digests = { digest: 'a', revision: 'b', selection: '2.528', edits: 'c', settings: 'd', pod: 'e', config: 'f' };
  const applied = { ...digests, core: '2.528.1', profile: 'lts' };
  const conditions = [{ type: 'UpgradePending', status: 'True', reason: 'ManualPolicy', message: 'Held. '.repeat(20) }];
  await client.updateStatus(controllers, controller, { phase: 'Connected', applied, desired: applied, conditions });
}

async function addServer(client, n) {
  const name = `server-${n}`;
  await client.create(servers, { metadata: { name, labels: { rack: `rack-${n % 250}` } }, spec: { systemUUID: name } });
  const metadata = { name, annotations: { [SET_ANNOTATION]: 'all' } };
  await client.create(biosVersions, { metadata, spec: { ...template, serverRef: { name } } });
}

/** Controllers `team-N/ci-N`, and the set `all` of servers `server-N` in 250 racks. */
export async function addLargeFleet({ client, addNamespace }, controllerCount = 1000, serverCount = 10_000) {
  await inLanes(range(TEAMS), (n) => addNamespace(`team-${n}`));
  await inLanes(range(controllerCount), (n) => addController(client, n));
  await inLanes(range(serverCount), (n) => addServer(client, n));
  const serverSelector = { matchExpressions: [{ key: 'rack', operator: 'Exists' }] };
  await client.create(biosVersionSets, {
    metadata: { name: 'all' },
    spec: { serverSelector, biosVersionTemplate: template },
  });
  return { controllerCount, serverCount };
}
