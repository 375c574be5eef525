// How long the API's reads take with a large fleet: node bench/api.js [controllers] [servers]
import { readFileSync } from 'node:fs';
import { startSandbox } from '../dist/sandbox/sandbox.js';
import { addLargeFleet } from './large-fleet.js';

const RUNS = 21;

const sandbox = await startSandbox({ operator: false });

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
  await addLargeFleet(sandbox, ...process.argv.slice(2).map(Number));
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
