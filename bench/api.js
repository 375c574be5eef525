// How long the API's reads take with a large fleet: node bench/api.js [controllers] [servers]
import { readFileSync } from 'node:fs';
import { controllers } from '../dist/jenkins/kinds/controller.js';
import { inParallel } from '../dist/jenkins/upstream/packs/parallel.js';
import { biosVersions } from '../dist/metal/kinds/bios-version.js';
import { biosVersionSets } from '../dist/metal/kinds/bios-version-set.js';
import { servers } from '../dist/metal/kinds/inventory.js';
import { SET_ANNOTATION } from '../dist/metal/kinds/marks.js';
import { startSandbox } from '../dist/sandbox/sandbox.js';

const [controllerCount = 1000, serverCount = 10_000] = process.argv.slice(2).map(Number);
const TEAMS = 100;
const RUNS = 21;

const sandbox = await startSandbox({ operator: false });
const { client } = sandbox;
const times = (count, work) => inParallel([...Array(count).keys()], 16, work);

// No operator runs, so the statuses are written here, with the fields that the views read.
async function addController(n) {
  const metadata = { namespace: `team-${n % TEAMS}`, name: `ci-${n}` };
  const controller = await client.create(controllers, { metadata, spec: { version: '2.528' } });
  const digests = { digest: 'a', revision: 'b', selection: '2.528', edits: 'c', settings: 'd', pod: 'e', config: 'f' };
  const applied = { ...digests, core: '2.528.1', profile: 'lts' };
  const conditions = [{ type: 'UpgradePending', status: 'True', reason: 'ManualPolicy', message: 'Held. '.repeat(20) }];
  await client.updateStatus(controllers, controller, { phase: 'Connected', applied, desired: applied, conditions });
}

const template = { version: '2.0', image: { URI: 'http://127.0.0.1:1/bios' } };
async function addServer(n) {
  const name = `server-${n}`;
  await client.create(servers, { metadata: { name, labels: { rack: `rack-${n % 250}` } }, spec: { systemUUID: name } });
  const metadata = { name, annotations: { [SET_ANNOTATION]: 'all' } };
  await client.create(biosVersions, { metadata, spec: { ...template, serverRef: { name } } });
}

async function measure(who, { token }, path) {
  const taken = [];
  let bytes = 0;
  for (let run = 0; run <= RUNS; run++) {
    const start = performance.now();
    const response = await fetch(`${sandbox.api.url}/api/v1/${path}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    bytes = (await response.arrayBuffer()).byteLength;
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
    taken.push(Math.round(performance.now() - start));
  }
  const [first, ...rest] = taken;
  return {
    who,
    path,
    'first ms': first,
    'median ms': rest.sort((a, b) => a - b)[RUNS >> 1],
    kB: Math.round(bytes / 1000),
  };
}

try {
  await times(TEAMS, (n) => sandbox.addNamespace(`team-${n}`));
  await times(controllerCount, addController);
  await times(serverCount, addServer);
  const spec = {
    serverSelector: { matchExpressions: [{ key: 'rack', operator: 'Exists' }] },
    biosVersionTemplate: template,
  };
  await client.create(biosVersionSets, { metadata: { name: 'all' }, spec });
  const viewer = await sandbox.addUser('viewer', 'instar-viewer');
  const tenant = await sandbox.addUser('tenant', 'instar-viewer', 'team-0');
  const { pid } = await sandbox.api.start();

  const rows = [];
  for (const path of ['overview', 'controllers', 'bios-sets', 'bios-sets/all'])
    rows.push(await measure('viewer', viewer, path));
  rows.push(await measure('tenant', tenant, 'controllers'));
  console.table(rows);
  console.log(/VmHWM.*/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[0].replace('VmHWM', 'Peak resident memory'));
} finally {
  await sandbox.stop();
}
