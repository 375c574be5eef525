import { describe, expect, test } from 'vitest';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { biosVersions } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { INSTAR } from '../../src/sandbox/container.ts';
import { run } from '../../src/sandbox/process.ts';
import { useSandbox } from '../sandbox.ts';
import { addControllers, addServers } from './long-fleet.ts';
import { userOf } from './rest.ts';

const sandbox = await useSandbox({ operator: false });
const { client } = sandbox;
const [, fleet] = await Promise.all([addControllers(sandbox, 90), addServers(sandbox, 40)]);
await sandbox.api.start();
const viewer = userOf(sandbox, await sandbox.addUser('viewer', 'instar-viewer'));
const tenant = userOf(sandbox, await sandbox.addUser('tenant', 'instar-viewer', 'odd'));

const operation = { namespace: sandbox.namespace, name: 'all' };
const restartAll = { spec: { action: { verb: 'restart' }, targets: { selector: {} } } };
const names = (rows) => rows.map(({ name }) => name);

async function pages(ask, input) {
  const page = await ask(input);
  return page.nextCursor ? [page, ...(await pages(ask, { ...input, cursor: page.nextCursor }))] : [page];
}

describe('REST', () => {
  test.for([
    ['listControllers', {}, (answer) => answer.items, 90],
    ['listControllers', { show: 'PendingRelease', search: 'ODD ci-0' }, (answer) => answer.items, 15],
    ['listExposed', { id: 's-1' }, (answer) => answer.items, 90],
    ['listAdvisories', { list: 'unassessed' }, (answer) => answer.unassessed, 9],
    ['listPlugins', { list: 'incomplete' }, (answer) => answer.incomplete, 90],
    ['getOperation', operation, (answer) => answer.status.targets, 90],
    ['previewOperation', restartAll, (answer) => answer.targets, 90],
    ['previewResume', operation, (answer) => answer.targets, 89],
    ['getBiosSet', { name: 'db' }, (answer) => answer.servers, 40],
    ['getBiosSet', { name: 'db', rack: 'rack-9', show: 'Pending' }, (answer) => answer.servers, 11],
    ['getBiosSet', { name: 'db', order: 'rank' }, (answer) => answer.servers, 40],
    ['previewBiosSet', { name: 'db', order: 'rank' }, (answer) => answer.servers, 40],
  ] as const)('the pages of %s %j add up to its whole list', async ([route, input, rowsIn, total]) => {
    const whole = await viewer.ok(route, input);
    const all = await pages((query) => viewer.ok(route, query), { ...input, limit: 8 });
    expect([rowsIn(whole).length, whole.nextCursor, whole.total]).toEqual([total, undefined, undefined]);
    expect(all.flatMap(rowsIn)).toEqual(rowsIn(whole));
    expect(all.map(({ total, offset, digest }) => [total, offset, digest])).toEqual(
      all.map((_, index) => [total, 8 * index, whole.digest]),
    );
    expect(all).toHaveLength(Math.ceil(total / 8));
  });

  test('what stands beside a page is short, and is counted whole', async () => {
    const advisories = await viewer.ok('listAdvisories', { limit: 1, order: 'rank' });
    expect(advisories).toMatchObject({
      totals: { items: 2, unassessed: 9 },
      items: [{ id: 'S-1', steps: [{ total: 90 }] }],
    });
    expect(advisories.items[0].steps[0].controllers).toHaveLength(10);

    const { spec, status, targets, waves } = await viewer.ok('getOperation', { ...operation, limit: 1, order: 'rank' });
    expect([spec.targets.names.length, names(status.targets), Object.keys(targets)]).toEqual([
      10,
      ['ci-089'],
      ['odd/ci-089'],
    ]);
    expect(waves.map(({ counts }) => counts)).toEqual([{ Pending: 45 }, { Pending: 44, Failed: 1 }]);

    const set = await viewer.ok('getBiosSet', { name: 'db', limit: 15, order: 'rank' });
    expect(set.racks.map(({ name, servers }) => `${name} ${servers}`)).toEqual(['rack-9 14', 'rack-10 13']);
    const [{ group }] = (await viewer.ok('getBiosInventory')).models;
    expect(await viewer.ok('getBiosInventory', { group, limit: 2, search: 'db-01' })).toMatchObject({
      total: 10,
      members: [{ name: 'db-010' }, { name: 'db-011' }],
      models: [{ servers: 40 }],
    });
  });

  test("a tenant's pages, counts and cursors tell nothing of others, whatever cursor it brings", async () => {
    const own = await pages((query) => tenant.ok('listControllers', query), { limit: 20 });
    expect(own[0]).toMatchObject({ total: 45, offset: 0, groups: { All: 45, PendingRelease: 15 } });
    for (const { nextCursor = '', ...page } of own) {
      expect(JSON.stringify(page) + Buffer.from(nextCursor, 'base64url')).not.toContain('even');
    }
    const { nextCursor: cursor } = await viewer.ok('listControllers', { limit: 7 });
    expect(await tenant.ok('listControllers', { limit: 20, cursor })).toEqual(own[0]);
    expect(await tenant.ok('listControllers', { limit: 1, search: 'even' })).toMatchObject({
      total: 0,
      groups: { All: 0 },
    });
    expect(await tenant.ok('listExposed', { id: 'S-1', limit: 1 })).toMatchObject({ total: 45 });
    expect(await tenant.ok('listAdvisories', { limit: 1 })).toMatchObject({ totals: { unassessed: 0 } });
    expect((await tenant.call('getBiosSet', { name: 'db', limit: 1 })).status).toBe(403);
  });

  test.for([
    ...['0', '1.5', '10001', 'many', ''].map((limit) => [`controllers?limit=${limit}`, 'number from 1 to 10000']),
    ['controllers?show=Bogus', 'PendingRelease'],
    ['controllers?cursor=x', 'nextCursor'],
    ['bios-inventory?list=members', 'needs a group'],
  ])('%s is refused', async ([path, cause]) => {
    const response = await viewer.raw(`/api/v1/${path}`);
    expect([response.status, (await response.json()).error]).toEqual([400, expect.stringContaining(cause)]);
  });
});

describe('MCP', () => {
  test('a list has 25 items by default, and fewer than asked for where they would be too much', async () => {
    const mcp = await viewer.mcp();
    const ask = (name) => async (input) => (await mcp.callTool({ name, arguments: input })).structuredContent;
    expect((await ask('get_bios_set')({ name: 'db' })).servers).toHaveLength(25);
    expect((await ask('get_brood_operation')(operation)).status.targets).toHaveLength(25);
    const all = await pages(ask('list_controllers'), { limit: 1000 });
    expect(all.length).toBeGreaterThan(1);
    for (const page of all) expect(JSON.stringify(page).length).toBeLessThanOrEqual(48 * 1024);
    expect(all.flatMap(({ items }) => items)).toEqual((await viewer.ok('listControllers')).items);

    const lists = (await mcp.listTools()).tools.filter(({ name }) => name.startsWith('list_'));
    for (const { inputSchema } of lists) {
      expect(inputSchema.properties).toMatchObject({ limit: { default: 25 }, cursor: {}, search: {} });
      expect(inputSchema.required ?? []).not.toContain('limit');
    }
  });

  const post = (method, params, more = {}) =>
    viewer.raw('/mcp', {
      method: 'POST',
      headers: { accept: 'application/json, text/event-stream', 'content-type': 'application/json', ...more },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    });

  test.for([
    ['2025-11-25', '2025-11-25'],
    ['2025-06-18', '2025-06-18'],
    ['2025-03-26', '2025-11-25'],
    ['2024-11-05', '2025-11-25'],
  ])('a client that asks for %s is offered %s', async ([protocolVersion, offered]) => {
    const hello = { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    expect((await (await post('initialize', hello)).json()).result.protocolVersion).toBe(offered);
    const ping = await post('ping', {}, { 'mcp-protocol-version': protocolVersion });
    expect(ping.status).toBe(protocolVersion === offered ? 200 : 400);
  });
});

describe.concurrent('the command line', () => {
  const instar = (line: string) =>
    run(process.execPath, [INSTAR, ...line.split(' ')], { env: { KUBECONFIG: sandbox.kubeconfig } });

  test('gives the pages and the cursors that REST does', async () => {
    const { servers, nextCursor } = await viewer.ok('getBiosSet', { name: 'db', show: 'AwaitingApproval', limit: 3 });
    const first = await instar('bios status db --show AwaitingApproval --limit 3');
    expect(first.stdout.match(/^db-\d+/gm)).toEqual(names(servers));
    expect(first.stderr).toBe(`These are 1 to 3 of 4. For more, raise --limit or add --cursor ${nextCursor}\n`);
    const rest = await instar(`bios status db --show AwaitingApproval --cursor ${nextCursor} -o json`);
    expect(names(JSON.parse(rest.stdout).servers)).toEqual(['db-030']);
  });

  test("does not take one cluster's cursor to another, where it would skip what was never shown", async () => {
    const { nextCursor } = await viewer.ok('listControllers', { limit: 1 });
    expect(await instar(`status --context a --context b --cursor ${nextCursor}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Give one --context'),
    });
  });

  test("pages controllers and an advisory's, and does not take no match for none", async () => {
    const held = await instar('status --show PendingRelease --limit 2');
    expect(held.stdout).toMatch(/ci-000.*ci-006/s);
    expect(held.stderr).toMatch(/^These are 1 to 2 of 30\./);
    expect((await instar('status --search nobody')).stdout).toContain('Nothing matches.');
    const { stdout, stderr } = await instar('advisories S-1 --search odd/ --limit 2');
    expect([stdout.match(/^odd\S+/gm), stderr]).toEqual([
      ['odd/ci-001', 'odd/ci-003'],
      expect.stringContaining('of 45'),
    ]);
  });

  test('searches what its tables show', async () => {
    const { items } = await viewer.ok('listControllers', { show: 'PendingRelease' });
    const held = await instar(`status --search ${items[0].hold.reason} -o json`);
    expect(names(JSON.parse(held.stdout).controllers)).toEqual(names(items));
    expect((await instar('advisories --search odd/ci-003')).stdout).toContain('S-1');
    expect((await instar('bios inventory --search db')).stdout).toMatch(/ 40 +0 +db/);
    expect((await instar('bios inventory --search nobody')).stdout).toBe('Nothing matches.\n');
  });

  test('refuses to page one controller', async () => {
    expect(await instar('status odd/ci-001 --limit 1')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('are for the list'),
    });
  });

  test("pages a dry run's targets, and refuses the flags where they could pass for a choice", async () => {
    const { stdout, stderr } = await instar('restart -A --all --dry-run --limit 2');
    expect([stdout.match(/^0 +even/gm).length, stderr]).toEqual([2, expect.stringContaining('1 to 2 of 90')]);
    expect(await instar('restart -A --all --limit 2')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('choose no controllers'),
    });
  });
});

describe('while objects come and go', () => {
  test("a page's digest confirms the whole preview, and is refused after a change on another page", async () => {
    const promoter = userOf(sandbox, await sandbox.addUser('promoter', 'instar-promoter'));
    const preview = () => promoter.ok('previewOperation', { ...restartAll, limit: 1, search: 'ci-000' });
    const before = await preview();
    await client.delete(controllers, { namespace: 'odd', name: 'ci-087' });
    await expect.poll(async () => (await preview()).digest).not.toBe(before.digest);
    const after = await preview();
    expect(after.targets).toEqual(before.targets);
    const start = ({ digest }) => promoter.call('createOperation', { ...restartAll, previewed: digest });
    expect([(await start(before)).status, (await start(after)).status]).toEqual([409, 201]);
  });

  test('a cursor outlives its own item, and holds in another replica', async () => {
    const { nextCursor: cursor } = await viewer.ok('listControllers', { limit: 2 });
    for (const name of ['ci-000', 'ci-002']) await client.delete(controllers, { namespace: 'even', name });
    await client.create(controllers, { metadata: { namespace: 'even', name: 'ci-003' }, spec: {} });
    await sandbox.api.stop();
    await sandbox.api.start();
    expect(names((await viewer.ok('listControllers', { limit: 2, cursor })).items)).toEqual(['ci-003', 'ci-004']);
  });

  test("a set's pages and counts follow its servers, and an edit of its version", async () => {
    const { nextCursor: cursor } = await viewer.ok('getBiosSet', { name: 'db', limit: 39 });
    for (const name of ['db-000', 'db-038']) await client.delete(biosVersions, { name });
    await fleet.add(50);
    const page = () => viewer.ok('getBiosSet', { name: 'db', limit: 39, cursor });
    await expect.poll(page).toMatchObject({
      servers: [{ name: 'db-039' }, { name: 'db-050' }],
      groups: { All: 39, AwaitingApproval: 4, Failed: 1, Retryable: 1, Pending: 34 },
      counts: { AwaitingApproval: 4, Failed: 1, Pending: 34 },
    });
    await client.patch(biosVersionSets, { name: 'db' }, { spec: { biosVersionTemplate: { version: '3.0' } } });
    await expect.poll(async () => (await page()).groups).toEqual({ All: 39, Pending: 39 });
  });
});
