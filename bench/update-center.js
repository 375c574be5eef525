// How much the sidecar's memory grows while ten clients download one 200 MB archive. Linux only.
//   node bench/update-center.js
import { createHash, randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { UPDATE_CENTER_NAME, updateCenters } from '../dist/jenkins/kinds/update-center.js';
import { catalogOf } from '../dist/jenkins/plugins/catalog.js';
import { buildPack } from '../dist/jenkins/upstream/packs/build.js';
import { parseReference } from '../dist/jenkins/upstream/packs/oci/reference.js';
import { Registry } from '../dist/jenkins/upstream/packs/oci/registry.js';
import { pushPack } from '../dist/jenkins/upstream/packs/push.js';
import { until } from '../dist/sandbox/process.js';
import { startRegistry } from '../dist/sandbox/registry.js';
import { startSandbox } from '../dist/sandbox/sandbox.js';

const CLIENTS = 10;
const TARGET_MB = 50;
const core = '2.528.3';

const archives = { large: randomBytes(200e6), small: randomBytes(1000) };
const plugins = Object.entries(archives).map(([id, bytes]) => {
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  return { id, version: '1', sha256, requiredCore: core, dependencies: [] };
});

const sandbox = await startSandbox({ api: true, values: { jenkins: { upstreamURL: '' } } });
try {
  const registry = await startRegistry(sandbox.dir);
  sandbox.defer(registry.stop);
  const [file, ref] = [join(sandbox.dir, 'pack.tar'), `${registry.host}/plugins`];
  const options = { parallel: 2, download: async ({ id }) => ({ body: [archives[id]] }) };
  await buildPack(file, { core, plugins }, catalogOf(plugins), options);
  await pushPack(file, new Registry(parseReference(ref)), options);
  const metadata = { name: UPDATE_CENTER_NAME };
  await sandbox.client.create(updateCenters, { metadata, spec: { storage: { oci: { ref } } } });
  const url = await until('its URL', async () => (await sandbox.client.get(updateCenters, metadata)).status?.url);

  async function download({ id, sha256 }) {
    const hash = createHash('sha256');
    for await (const chunk of (await request(`${url}/download/plugins/${id}/1/${id}.hpi`)).body) hash.update(chunk);
    if (hash.digest('hex') !== sha256) throw new Error(`${id} arrived with the wrong checksum`);
  }
  const proc = `/proc/${sandbox.api.process.pid}`;
  const megabytes = async (field) =>
    (new RegExp(`${field}:\\s*(\\d+)`).exec(await readFile(`${proc}/status`, 'utf8'))[1] * 1024) / 1e6;

  await download(plugins[1]);
  // V8 returns the garbage of start-up after some idle seconds. Measuring before that would hide our growth in it.
  await sleep(30_000);
  // Resets the kernel's record of the peak.
  await writeFile(`${proc}/clear_refs`, '5');
  const [before, start] = [await megabytes('VmRSS'), performance.now()];
  await Promise.all(Array.from({ length: CLIENTS }, () => download(plugins[0])));
  const [growth, seconds] = [(await megabytes('VmHWM')) - before, (performance.now() - start) / 1000];
  console.log(
    `${CLIENTS} x 200 MB in ${seconds.toFixed(1)} s: ${before.toFixed(0)} MB resident, and ${growth.toFixed(0)} MB more at the peak (target ${TARGET_MB})`,
  );
  if (growth >= TARGET_MB) process.exitCode = 1;
} finally {
  await sandbox.stop();
}
