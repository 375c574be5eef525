import assert from 'node:assert/strict';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextOperation } from '../../../src/jenkins/brood/automatic/decide.ts';
import { newClaim } from '../../../src/jenkins/brood/claims.ts';
import { decide, isDecisive } from '../../../src/jenkins/brood/decide.ts';
import { isSettled } from '../../../src/jenkins/brood/status.ts';
import { cases } from '../../effort.ts';
import { blueprint, controller, now, profile, request, sourcesWith, started } from './fleet.ts';

const acts = (decision) => decision.acts.map((act) => `${act.do} ${act.controller.metadata.name}`);
const reasons = (decision) => decision.status.targets.map(({ reason }) => reason);
const claimed = (state, more?) => ({
  ...{ operation: 'team/release', operationUID: 'release', revision: 'new', state, since: now.toISOString() },
  ...{ from: blueprint('old'), to: blueprint('new'), ...more },
});
const due = (name, causes = ['Advance'], status = {}) =>
  controller(name, { status: { due: { revision: causes.includes('Advance') ? 'new' : 'old', causes }, ...status } });

const filed = request({}, { namespace: 'instar-system', labels: { 'instar.dev/automatic': 'true' } });

async function automatic(world = {}) {
  const [a, b] = [due('a'), due('b')];
  const sources = sourcesWith([a, b], world);
  return { a, b, sources, operation: await started(filed, sources, { automatic: true, changes: ['new'] }) };
}

test('the label of automatic operations means nothing in another namespace', async () => {
  const sources = sourcesWith([controller('a')], { defaults: { upgradePolicy: 'manual' } });
  const { status } = await started(request({}, { labels: { 'instar.dev/automatic': 'true' } }), sources);
  expect(status.targets).toMatchObject([{ state: 'Pending' }]);
});

test('the dial stops an automatic operation before the controllers have heard of it', async () => {
  const { a, sources, operation } = await automatic();
  a.status.release = claimed('Draining');
  sources.defaults.get('default').spec.upgradePolicy = 'manual';
  const decision = decide(operation, sources, now);
  expect(acts(decision)).toEqual(['withdraw a']);
  expect(reasons(decision)).toEqual(['Draining', 'Held']);
});

test.each([
  ['has yet to hear of the halt', { revision: 'new', causes: ['Advance'] }],
  ['has heard of the halt', undefined],
  ['is due only an edit since the halt', { revision: 'old', causes: ['Edit'] }],
])('behind a canary that is being rolled back, a target is Halted if it %s', async (_, due) => {
  const { a, b, sources, operation } = await automatic();
  a.status.release = claimed('RollingBack');
  sources.halts.list()[0].data.new = 'instar-system/release';
  b.status.due = due;
  expect(decide(operation, sources, now).status.targets[1]).toMatchObject({
    state: 'Skipped',
    reason: 'Halted',
    message: expect.stringContaining('remove the key new'),
  });
});

test("a profile's rollback stops an automatic operation", async () => {
  const { sources, operation } = await automatic();
  sources.profiles.put(profile('lts', '2.528', 'old'));
  expect(reasons(decide(operation, sources, now))).toEqual(['Superseded', 'Superseded']);
});

test('a change of settings does not ride on an operation whose canary never saw it', async () => {
  const { a, sources, operation } = await automatic();
  a.status.due.causes.push('Settings');
  const decision = decide(operation, sources, now);
  expect([acts(decision), reasons(decision)[0]]).toEqual([['claim b'], 'NotDue']);
});

test("an automatic operation does not wait for a controller that a team's operation holds", async () => {
  const { a, sources, operation } = await automatic();
  a.status.release = claimed('Draining', { operationUID: 'another' });
  expect(decide(operation, sources, now).status.targets[0]).toMatchObject({
    state: 'Skipped',
    reason: 'HeldElsewhere',
  });
});

test('an automatic operation follows a freeze that is added while it runs', async () => {
  const { sources, operation } = await automatic();
  const until = '2030-01-02T00:00:00.000Z';
  sources.defaults.get('default').spec.execution = { freezes: [{ from: '2030-01-01T00:00:00Z', until }] };
  expect(decide(operation, sources, now)).toMatchObject({ acts: [], lookAgainAt: new Date(until) });
});

test.each([
  ['a failure halts its revision', claimed('Failed'), [], ['new']],
  ['a rollback halts before it has ended', claimed('RollingBack'), [], ['new']],
  [
    "so does one that includes its owner's edit",
    claimed('Failed', { to: blueprint('new', { edits: 'mine' }) }),
    [],
    ['new'],
  ],
  ['a claim that was refused untouched halts nobody', claimed('Failed', { to: undefined }), ['claim b'], []],
  ['a busy canary is replaced by the next', claimed('Skipped', { reason: 'Busy' }), ['claim b'], []],
])('%s', async (_, release, expected, halts) => {
  const { a, sources, operation } = await automatic({ defaults: { execution: { maxParallel: 2, maxFailures: 5 } } });
  a.status.release = release;
  const decision = decide(operation, sources, now);
  expect([acts(decision), decision.halts]).toEqual([expected, halts]);
});

test("an owner's edit that fails alone halts nobody", async () => {
  const [a, b] = [due('a', ['Edit']), due('b', ['Edit'])];
  const sources = sourcesWith([a, b]);
  const operation = await started(filed, sources, { automatic: true, changes: [] });
  a.status.release = claimed('Failed', { to: blueprint('old', { edits: 'mine' }) });
  const decision = decide(operation, sources, now);
  expect([acts(decision), decision.halts]).toEqual([['claim b'], []]);
});

test('the canary of a shared change is one that has no edit of its own', async () => {
  const { a, sources, operation } = await automatic();
  a.status.due.causes.push('Edit');
  expect(acts(decide(operation, sources, now))).toEqual(['claim b']);
});

/** A person's operation on a, b and c. What it decides is saved. */
async function running(spec, world = {}, labels = {}) {
  const lastGood = blueprint('old');
  const [a, b, c] = ['a', 'b', 'c'].map((name) => controller(name, { labels, status: { lastGood } }));
  const sources = sourcesWith([a, b, c], world);
  const operation = await started(request(spec), sources);
  const next = (seconds = 0) => {
    const decision = decide(operation, sources, new Date(+now + seconds * 1000));
    operation.status = decision.status ?? operation.status;
    return decision;
  };
  return { a, b, c, sources, operation, next };
}

const checked = (seconds) => ({ checkedAt: new Date(+now + seconds * 1000).toISOString() });

test.each([
  ['was last checked before its end', () => {}, ['recheck a']],
  [
    'is checked after its end',
    ({ a }) => Object.assign(a.status.release, { soak: checked(600) }),
    ['claim b', 'claim c'],
  ],
  ['is found broken then', ({ a }) => Object.assign(a.status, { phase: 'Running' }), ['relapse a']],
  ['is evicted', ({ a }) => Object.assign(a.status.release, { soak: { evictedAt: now } }), []],
  ['is stopped', ({ a }) => Object.assign(a.spec, { powerState: 'Stopped' }), ['claim b']],
  ['is deleted and made again', ({ sources }) => sources.controllers.put(controller('a')), ['claim b']],
])('a canary in its soak that %s', async (_, event, expected) => {
  const fleet = await running({ execution: { canary: 1, soakSeconds: 600, maxParallel: 2 } });
  fleet.a.status.release = claimed('Succeeded');
  expect(fleet.next(599).status.reason).toBe('Soaking');
  event(fleet);
  expect(acts(fleet.next(601))).toEqual(expected);
});

const spread = { topologyKey: 'zone', maxPerDomain: 1 };

test.each([
  ['has failed', { phase: 'Failed' }, []],
  ['is starting after an eviction', { phase: 'Provisioning' }, []],
  ['is stopped', { phase: 'Stopped' }, ['claim b']],
  ['has never been up', { phase: 'Pending', lastGood: undefined }, ['claim b']],
])('spread, when another controller of the zone %s', async (_, status, expected) => {
  const { a, next } = await running({ targets: { names: ['b'] }, execution: { spread } });
  Object.assign(a.status, status);
  expect(acts(next())).toEqual(expected);
});

test('a drain is postponed when its zone loses another, and goes again once that is back', async () => {
  const { a, b, next } = await running({ targets: { names: ['b'] }, execution: { spread } });
  b.status.release = claimed('Draining');
  expect(acts(next())).toEqual([]);
  a.status.phase = 'Provisioning';
  expect(acts(next())).toEqual(['postpone b']);
  b.status.release = claimed('Skipped', { reason: 'Postponed' });
  expect(reasons(next())).toEqual(['SpreadLimit']);
  a.status.phase = 'Connected';
  expect(acts(next())).toEqual(['claim b']);
});

test('a target whose claim is given back keeps its place, and no other operation takes it meanwhile', async () => {
  const { a, sources, next } = await running({ execution: { canary: 1 } });
  const other = await started(request({ targets: { names: ['a'] } }, { name: 'other', uid: 'other' }), sources);
  a.status.release = claimed('Claimed');
  next();
  a.status.release = claimed('Skipped', { reason: 'Postponed' });
  expect(reasons(decide(other, sources, now))).toEqual(['HeldElsewhere']);
  expect(acts(next())).toEqual(['claim a']);
});

test.each(['Skipped', 'Failed'])('a target that is %s at its turn after a postponed drain stays so', async (state) => {
  const { b, operation, next } = await running({ targets: { names: ['b'] } });
  b.status.release = claimed('Skipped', { reason: 'Postponed' });
  expect(acts(next())).toEqual(['claim b']);
  Object.assign(operation.status.targets[0], { state, reason: 'NotConnected' });
  expect(next()).toMatchObject({ acts: [], status: { finishedAt: now.toISOString(), targets: [{ state }] } });
});

test('an automatic operation does not pass a target over for a claim of its own that was given back', async () => {
  const { a, sources, operation } = await automatic();
  operation.status.targets[0].state = 'Dispatched';
  a.status.release = claimed('Skipped', { operation: 'instar-system/release', reason: 'Postponed' });
  expect(decide(operation, sources, now).status.targets[0].state).toBe('Pending');
});

test('a zone that a Failed controller has used up keeps no automatic operation waiting', () => {
  const failed = controller('failed', {
    labels: { zone: 'x' },
    status: { phase: 'Failed', lastGood: blueprint('old') },
  });
  const crowded = Object.assign(due('a'), { metadata: { ...failed.metadata, name: 'a' } });
  const next = nextOperation(sourcesWith([failed, crowded, due('b')], { defaults: { execution: { spread } } }), now);
  expect(next).toMatchObject({
    spec: { targets: { names: ['team/b'] } },
    deferred: [expect.stringContaining('zone=x')],
  });
});

test.each([
  ['binds', {}, [], /set in ProvisioningDefaults/],
  ['cannot be set aside by execution', { execution: { freezes: [] } }, [], /set in ProvisioningDefaults/],
  ['can be overridden', { overrideFreeze: { reason: 'An advisory' } }, ['claim a'], /in progress/],
])("the fleet's freeze %s on a person's operation", async (_, spec, expected, words) => {
  const freezes = [{ from: '2030-01-01T00:00:00Z', until: '2030-01-02T00:00:00Z' }];
  const decision = (await running(spec, { defaults: { execution: { freezes } } })).next();
  expect([acts(decision), decision.status.conditions[0].message]).toEqual([expected, expect.stringMatching(words)]);
});

test('a release is skipped where the controller has since gone elsewhere', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => controller(name));
  const sources = sourcesWith([a, b, c]);
  const operation = await started(request(), sources);
  sources.profiles.put(profile('lts', '2.528', 'next'));
  a.spec.version = '2.541';
  b.status.applied = blueprint('next');
  c.metadata.deletionTimestamp = now.toISOString();
  expect(reasons(decide(operation, sources, now))).toEqual(['ProfileChanged', 'Superseded', 'NotFound']);
});

test('a target that waited for a verdict on its plugins goes once there is one', async () => {
  const candidate = { metadata: { name: 'lts-2-528-4' }, spec: { profileRef: 'lts' } };
  const sources = sourcesWith([controller('a')], { candidates: [candidate] });
  const operation = await started(request(), sources);
  expect(decide(operation, sources, now).status.conditions[0].message).toContain('lts-2-528-4');
  const conditions = [
    { type: 'PluginsServable', status: 'Unknown', reason: 'NotChecked' },
    { type: 'Ready', status: 'False', message: 'There is no pack.' },
  ];
  sources.candidates.put({ ...candidate, status: { conditions } });
  expect(decide(operation, sources, now).status.conditions[0].message).toContain('There is no pack.');
  sources.candidates.put({ ...candidate, status: { conditions: [{ type: 'PluginsServable', status: 'True' }] } });
  expect(acts(decide(operation, sources, now))).toEqual(['claim a']);
});

test('an automatic operation is filed for one change at a time, shared ones first, and lets a busy one rest', () => {
  const busy = due('busy', ['Advance'], { release: claimed('Skipped', { reason: 'Busy' }) });
  const fleet = [due('edited', ['Edit']), due('a'), due('b', ['Advance', 'Edit']), busy, controller('settled')];
  const next = nextOperation(sourcesWith(fleet), now);
  expect(next).toMatchObject({ spec: { targets: { names: ['team/a', 'team/b'] } }, lag: undefined });
  expect(nextOperation(sourcesWith(fleet), next.retryAt).spec.targets.names).toContain('team/busy');
  expect(nextOperation(sourcesWith(fleet, { halts: { new: 'x' } }), now).spec.targets.names).toEqual(['team/edited']);
  const behind = controller('behind', { status: { desired: blueprint('old') } });
  expect(nextOperation(sourcesWith([...fleet, behind]), now).lag).toBeDefined();
});

test.each([
  ['ManualPolicy', { defaults: { upgradePolicy: 'manual' } }],
  ['Halted', { halts: { new: 'x' } }],
])('no automatic operation goes ahead of a controller that has yet to see its hold lifted: %s', (reason, inForce) => {
  const held = controller('held', { status: { conditions: [{ type: 'UpgradePending', status: 'True', reason }] } });
  const lagWith = (more) => nextOperation(sourcesWith([held, due('edited', ['Edit'])], more), now).lag;
  expect([lagWith(inForce), lagWith({})]).toEqual([undefined, expect.any(String)]);
});

test('operations that overlap, with late reports and crashes, all end and restart no controller twice', async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  const specs = fc.record({
    action: fc.constant({ verb: 'restart' }),
    targets: fc.record({ names: fc.subarray(names, { minLength: 1 }) }),
    execution: fc.record({
      maxParallel: fc.integer({ min: 1, max: 3 }),
      soakSeconds: fc.constantFrom(0, 20),
      failurePolicy: fc.constantFrom('FailTidy', 'FailFast', 'FailAtEnd'),
    }),
  });
  const dice = fc.infiniteStream(fc.noBias(fc.nat(9999)));
  const run = async (chosen, rolls) => {
    const pick = (list) => list[rolls.next().value % list.length];
    const fleet = names.map((name) => controller(name));
    const sources = sourcesWith(fleet);
    const stored = await Promise.all(
      chosen.map((spec, n) => started(request(spec, { name: `op${n}`, uid: `op${n}` }), sources)),
    );
    const restarts = new Set();
    let time = now;

    const dispatch = (operation) => {
      if (isSettled(operation)) return;
      const decision = decide(operation, sources, time);
      for (const { do: act, controller } of decision.acts) {
        const { status, metadata } = controller;
        if (act === 'withdraw') status.release.withdrawn = 'yes';
        if (act !== 'claim') continue;
        const restart = `${operation.metadata.uid} ${metadata.name}`;
        assert(!restarts.has(restart), `twice: ${restart}`);
        assert(!['Claimed', 'Replacing'].includes(status.release?.state), 'two operations hold one controller');
        restarts.add(restart);
        status.release = newClaim(operation, controller, { digest: 'old' }, time);
      }
      const held = fleet.filter(
        ({ status: { release } }) =>
          release?.operationUID === operation.metadata.uid && ['Claimed', 'Replacing'].includes(release.state),
      );
      assert(held.length <= operation.spec.execution.maxParallel, 'over budget');
      const crashes = pick([false, false, true]);
      if (!crashes && isDecisive(operation, decision.status)) operation.status = decision.status;
    };
    const advance = ({ status: { release } }) => {
      const next = {
        Claimed: release?.withdrawn ? 'Skipped' : 'Replacing',
        Replacing: pick(['Succeeded', 'Succeeded', 'Succeeded', 'Failed']),
      }[release?.state];
      if (release?.state === 'Succeeded') release.soak = { checkedAt: time.toISOString() };
      if (next) Object.assign(release, { state: next, to: blueprint('old'), since: time.toISOString() });
    };
    const report = (operation) => {
      const { status } = decide(operation, sources, time);
      if (!isDecisive(operation, status)) operation.status = status;
    };

    for (let turn = 0; !stored.every(isSettled); turn++) {
      assert(turn < 5000, 'an operation never ends');
      time = new Date(time.getTime() + 1000);
      const work = [() => dispatch(pick(stored)), () => advance(pick(fleet))];
      pick([...work, ...work, ...work, () => report(pick(stored))])();
    }
    for (const { metadata, status } of stored) {
      const rolled = status.targets.filter(({ state }) => state !== 'Skipped');
      assert(
        rolled.every(({ name }) => restarts.has(`${metadata.uid} ${name}`)),
        'a result is made up',
      );
      if (status.phase === 'Succeeded') assert.equal(status.summary.succeeded, status.summary.total);
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(specs, { minLength: 1, maxLength: 3 }), dice, run), { numRuns: cases(70) });
});
