import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LateClaims } from '../../../src/kube/late-claims.ts';
import { watchMetal } from '../../../src/metal/bios/caches.ts';
import { InstalledCrd } from '../../../src/metal/bios/crds.ts';
import { Claims } from '../../../src/metal/bios/holds.ts';
import { membersOf } from '../../../src/metal/bios/set/members.ts';
import { Outages } from '../../../src/metal/bios/set/outages.ts';
import { observe } from '../../../src/metal/bios/set/reconcile.ts';
import { Selections } from '../../../src/metal/bios/set/selections.ts';
import { wireSetTriggers } from '../../../src/metal/bios/set/triggers.ts';
import { HOLDER_ANNOTATION, SET_ANNOTATION } from '../../../src/metal/kinds/marks.ts';
import { fedCaches, put, remove, watchedQueue } from '../../kube/fed-caches.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const spread = { topologyKey: 'zone', maxPerDomain: 1 };
const server = (name, rack, { state = 'Available', annotations = {} } = {}) => ({
  metadata: { name, labels: rack && { rack }, annotations },
  spec: { systemUUID: `UUID-${name}` },
  status: { state },
});
const set = (name, rack, { execution = {}, pending = 1, day = 1 } = {}) => ({
  metadata: { name, creationTimestamp: `2030-01-0${day}T00:00:00Z` },
  spec: { serverSelector: { matchLabels: rack && { rack } }, execution },
  status: { pendingBIOSVersion: pending },
});
const child = (owner, name, status = {}) => ({
  metadata: { name: `${owner}-${name}`, annotations: { [SET_ANNOTATION]: owner } },
  spec: { serverRef: { name } },
  status,
});
const node = (name, ready) => ({
  metadata: { name },
  status: { nodeInfo: { systemUUID: `uuid-${name}` }, conditions: [{ type: 'Ready', status: ready }] },
});

/** The sets a, b and c, each of a rack of its own. */
function fleet(perRack = 2) {
  const crd = (plural) => new InstalledCrd(fedCaches, { plural });
  const crds = { versions: crd('biosversions'), servers: crd('servers'), serverClaims: crd('serverclaims') };
  const caches = watchMetal(fedCaches, crds);
  const runtime = { now: () => new Date() };
  const late = new LateClaims(runtime, caches.servers, () => []);
  const claims = new Claims({ patch: () => Promise.reject(new Error('refused')) }, late);
  const deps = { runtime, caches, claims, selections: new Selections(caches), outages: new Outages(caches, claims) };
  const watched = watchedQueue(vi.runAllTimers);
  wireSetTriggers(deps, watched.queue);
  for (const rack of 'abc') {
    put(caches.sets, set(rack, rack));
    for (let n = 0; n < perRack; n++) put(caches.servers, server(rack + n, rack));
  }
  return { deps, ...caches, ...watched };
}

test.each([
  ["a Server's state", (f) => put(f.servers, server('a0', 'a', { state: 'Error' })), ['a']],
  ['a new Server', (f) => put(f.servers, server('b9', 'b')), ['b']],
  ['a Server that no set selects', (f) => put(f.servers, server('z0', 'z')), []],
  ['a Server that moves', (f) => put(f.servers, server('a0', 'c')), ['a', 'c']],
  ['a Server that goes', (f) => remove(f.servers, 'c0'), ['c']],
  ['a child', (f) => put(f.versions, child('b', 'b0')), ['b']],
  ['a Node', (f) => put(f.nodes, node('c1', 'True')), ['c']],
  ['a Node of no Server', (f) => put(f.nodes, node('cloud', 'False')), []],
  ['a set over the same Servers', (f) => put(f.sets, set('d', 'a')), ['a', 'd']],
  ['a selector that moves', (f) => put(f.sets, set('a', 'b')), ['a', 'b']],
])('%s wakes only the sets that it affects', (_, change, woken) => {
  const f = fleet();
  expect(f.wokenBy(() => change(f))).toEqual(woken);
});

test('a set that goes wakes those to which it leaves its Servers', () => {
  const f = fleet();
  put(f.sets, set('younger', 'a', { day: 2 }));
  expect(f.wokenBy(() => remove(f.sets, 'a'))).toEqual(['a', 'younger']);
});

test("another set's Server wakes a set that waits for room, but only as it goes down or comes back", async () => {
  const f = fleet();
  put(f.sets, set('b', 'b', { execution: { spread } }));
  put(f.sets, set('c', 'c', { execution: { spread }, pending: 0 }));
  expect(f.wokenBy(() => put(f.servers, server('a0', 'a', { state: 'Reserved' })))).toEqual(['a']);
  for (const ready of ['False', 'True']) expect(f.wokenBy(() => put(f.nodes, node('a0', ready)))).toEqual(['a', 'b']);
  expect(f.wokenBy(() => put(f.sets, set('c', 'c', { execution: { spread } })))).toEqual(['c']);

  const claim = f.deps.claims.reserve(f.servers.get('a1'), 'a-a1');
  expect(observe(f.deps, f.sets.get('b')).down).toMatchObject([{ id: 'a1' }]);
  f.wokenBy(() => {});
  await expect(claim()).rejects.toThrow('refused');
  vi.runAllTimers();
  expect([f.added.toSorted(), observe(f.deps, f.sets.get('b')).down]).toEqual([['a', 'b', 'c'], []]);
});

test("a pass reads the set's own Servers, however many others there are", () => {
  const f = fleet(200);
  put(f.sets, set('a', 'a', { execution: { spread } }));
  const [list, get] = [vi.spyOn(f.servers, 'list'), vi.spyOn(f.servers, 'get')];
  expect(observe(f.deps, f.sets.get('a')).members.owned).toHaveLength(200);
  expect([list.mock.calls.length, get.mock.calls.length]).toEqual([0, 200]);
});

test('after any changes, a set sees what a scan of the fleet would, and is woken whenever that differs', () => {
  const [names, sets] = [fc.constantFrom('a0', 'b0', 'x'), fc.constantFrom('a', 'b', 'd')];
  const rack = fc.constantFrom('a', 'b', undefined);
  const annotations = fc.constantFrom({}, { [HOLDER_ANNOTATION]: 'someone' });
  const execution = fc.constantFrom({}, { spread });
  const changes = fc.oneof(
    fc
      .tuple(names, rack, fc.record({ annotations, state: fc.constantFrom('Available', 'Error') }))
      .map((given) => ['servers', server(...given)]),
    fc.tuple(sets, rack, fc.record({ execution, day: fc.constantFrom(1, 2) })).map((given) => ['sets', set(...given)]),
    fc.tuple(sets, names, fc.record({ leftDown: fc.boolean() })).map((given) => ['versions', child(...given)]),
    fc.tuple(names, fc.constantFrom('True', 'False')).map((given) => ['nodes', node(...given)]),
  );
  const summary = ({ members: { owned, contested, orphans }, down }, { spec }) => ({
    owned: owned.map(({ server, child }) => `${server.metadata.name} ${child?.metadata.name}`).sort(),
    contested: contested.map(({ server, owner }) => `${server} ${owner}`).sort(),
    orphans: orphans.map(({ metadata }) => metadata.name).sort(),
    down: spec.execution.spread && down.map(({ id, labels }) => `${id} ${labels?.rack}`).sort(),
  });
  fc.assert(
    fc.property(fc.array(fc.tuple(changes, fc.nat(3)), { minLength: 10, maxLength: 30 }), (steps) => {
      const f = fleet(1);
      const scan = (each) => ({
        members: membersOf(each, { ...f, sets: f.sets.list(), servers: f.servers.list() }),
        down: f.servers
          .list()
          .filter((one) => f.deps.claims.isTaken(one) || f.isDown(one))
          .map(({ metadata }) => ({ id: metadata.name, labels: metadata.labels })),
      });
      for (const [[kind, object], chance] of steps) {
        const before = new Map(f.sets.list().map((each) => [each.metadata.name, summary(scan(each), each)]));
        const stored = f[kind].get(object.metadata)?.metadata;
        const metadata = { ...stored, ...object.metadata, generation: (stored?.generation ?? 0) + 1 };
        if (stored) metadata.creationTimestamp = stored.creationTimestamp;
        const woken = f.wokenBy(() =>
          stored && chance === 0 ? remove(f[kind], stored) : put(f[kind], { ...object, metadata }),
        );
        for (const each of f.sets.list()) {
          const scanned = summary(scan(each), each);
          expect(summary(observe(f.deps, each), each)).toEqual(scanned);
          if (!woken.includes(each.metadata.name)) expect(scanned).toEqual(before.get(each.metadata.name));
        }
      }
    }),
  );
});
