// A BIOSVersionSet creates its children, against a bare client that makes the same creates on the same cluster.

import { readFileSync } from 'node:fs';
import { Pool } from 'undici';
import { inLanes } from '../dist/kube/lanes.js';
import { pathOf } from '../dist/kube/objects.js';
import { biosVersions } from '../dist/metal/kinds/bios-version.js';
import { biosVersionSets } from '../dist/metal/kinds/bios-version-set.js';
import { startSandbox } from '../dist/sandbox/sandbox.js';
import { startServers } from '../dist/sandbox/servers.js';
import { eventually, report, seconds, settled, watching } from './measure.js';

const SERVERS = 5000;

const sandbox = await startSandbox();
try {
  const fleet = await startServers(sandbox, { name: 'node', count: SERVERS / 10, racks: 50, bmc: { systems: 10 } });
  await settled(sandbox);
  await watching(sandbox, async (caches) => {
    const children = caches.watch(biosVersions, { metadataOnly: true });
    let created = 0;
    children.onChange((_, { previous }) => previous || created++);
    await children.synced;

    const spec = { serverSelector: fleet.selector, biosVersionTemplate: fleet.template('2.0.0'), suspend: true };
    const operator = await seconds(async () => {
      await sandbox.client.create(biosVersionSets, { metadata: { name: 'set' }, spec });
      await eventually('the children', () => created >= SERVERS);
    });
    await sandbox.operator.stop();

    const originals = await sandbox.client.list(biosVersions);
    const pool = new Pool(sandbox.server, { connections: 16, connect: { ca: readFileSync(sandbox.caFile) } });
    const headers = { authorization: `Bearer ${sandbox.operatorToken}`, 'content-type': 'application/json' };
    const bare = await seconds(async () => {
      await inLanes(originals, async ({ apiVersion, kind, metadata, spec }) => {
        const { name, annotations, ownerReferences } = metadata;
        const body = JSON.stringify({
          apiVersion,
          kind,
          metadata: { name: `bare-${name}`, annotations, ownerReferences },
          spec,
        });
        const reply = await pool.request({ method: 'POST', path: pathOf(biosVersions), headers, body });
        const text = await reply.body.text();
        if (reply.statusCode !== 201) throw new Error(text);
      });
      await eventually('the copies', () => created >= 2 * SERVERS);
    });
    await pool.close();
    const figure = `${operator.toFixed(1)} s, bare ${bare.toFixed(1)} s: ${(operator / bare).toFixed(2)} times`;
    report(`A set creates ${SERVERS} children`, figure, '1.25 times', operator / bare <= 1.25);
  });
} finally {
  await sandbox.stop();
}
