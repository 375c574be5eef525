import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dueOf } from '../../../src/jenkins/controllers/due.ts';
import { nextStep } from '../../../src/jenkins/controllers/release/decide.ts';

const applied = { core: '2.528.2', revision: 'old', selection: '2.528', edits: 'e', settings: 's' };
const advance = { core: '2.528.3', revision: 'new' };
const manual = { policy: 'manual' };

test.each([
  ['nothing', {}, {}, undefined, undefined],
  ['an advance', advance, {}, 'new Advance', undefined],
  ['an advance under manual', advance, manual, undefined, 'ManualPolicy'],
  ['new plugins alone under manual', { revision: 'new' }, manual, undefined, 'ManualPolicy'],
  ['an edit beside a held advance', { ...advance, edits: 'e2' }, manual, 'old Edit', 'ManualPolicy'],
  ['settings beside a held advance', { ...advance, settings: 's2' }, manual, 'old Settings', 'ManualPolicy'],
  ['a new spec.version under manual', { ...advance, selection: '2.541' }, manual, 'new Edit', undefined],
  ['an image override under manual', { revision: 'new', imageOverride: 'x' }, manual, 'new Advance', undefined],
  ['an older core', { core: '2.528.1', revision: 'new' }, {}, undefined, 'Downgrade'],
  ['an older image', { core: '2.528.1', edits: 'e2' }, {}, undefined, 'Downgrade'],
  ['a halted revision', advance, { halts: { new: 'op' } }, undefined, 'Halted'],
  ['halted settings', { settings: 's2', edits: 'e2' }, { halts: { s2: 'op' } }, undefined, 'Halted'],
  ['a revision that failed here', advance, { failed: { ...applied, ...advance } }, undefined, 'ReleaseFailed'],
  [
    'a move that was abandoned, whatever its profile offers by now',
    { ...advance, selection: '2.541' },
    { abandonedMove: '2.541' },
    undefined,
    'MoveAbandoned',
  ],
  ['an edit that failed', { edits: 'e2' }, { failed: { ...applied, edits: 'e2' } }, undefined, 'ReleaseFailed'],
  ['its correction', { edits: 'e3' }, { failed: { ...applied, edits: 'e2' } }, 'old Edit', undefined],
  ['an advance for a controller that is down', advance, { down: true }, undefined, 'NotConnected'],
])('what is due after %s', (_, change, standing, expected, reason) => {
  const { due, held } = dueOf({
    applied,
    desired: { ...applied, ...change },
    policy: 'auto',
    halts: {},
    down: false,
    ...standing,
  });
  expect([due && `${due.revision} ${due.causes}`, held?.reason]).toEqual([expected, reason]);
});

const at = (seconds) => new Date(seconds * 1000).toISOString();
const situations = fc.record({
  claim: fc.record({
    state: fc.constantFrom('Claimed', 'Draining', 'Replacing', 'RollingBack', 'Relapsed'),
    verb: fc.constantFrom('upgrade', 'restart', 'reprovision'),
    since: fc.constant(at(0)),
    deadline: fc.constantFrom(at(600), at(3600)),
  }),
  spec: fc.record({ drain: fc.record({ onTimeout: fc.constantFrom('Skip', 'Proceed', undefined) }) }),
  health: fc.record({ phase: fc.constantFrom('Provisioning', 'Running', 'Connected', 'Stopped', 'Failed') }),
  withdrawn: fc.constantFrom(undefined, 'canceled'),
  edited: fc.boolean(),
  hasPod: fc.boolean(),
  answers: fc.boolean(),
  reloading: fc.boolean(),
  builds: fc.constantFrom(undefined, [], ['deploy #1']),
  now: fc.integer({ min: 0, max: 5000 }).map((seconds) => new Date(at(seconds))),
});

test.each([
  ['a move to the baseline waits until profileRef is gone', { state: 'Claimed', version: '' }, {}, { do: 'wait' }],
  ['a relapse is undone', { state: 'Relapsed' }, { reason: 'Starting' }, { do: 'undo' }],
  [
    'rejected credentials are no ground for that',
    { state: 'Relapsed' },
    { reason: 'CredentialsRejected' },
    { as: 'Failed' },
  ],
])('%s', (_, claim, health, step) => {
  const situation = { claim: { ...claim, deadline: at(600) }, spec: { profileRef: 'lts' }, health, now: new Date(0) };
  expect(nextStep(situation)).toMatchObject(step);
});

test('a release restarts nothing withdrawn, overdue or busy, succeeds only on evidence, and ends', () => {
  const holds = (situation) => {
    const { claim, spec, health, withdrawn, answers, builds, now } = situation;
    const step = nextStep(situation);
    if (step.do === 'replacePod') {
      expect([claim.state, withdrawn, now < new Date(claim.deadline)]).toEqual(['Draining', undefined, true]);
      expect(situation.edited).toBe(false);
      const forced = answers
        ? spec.drain.onTimeout === 'Proceed' && now >= new Date(at(900))
        : claim.verb === 'reprovision';
      expect((answers && builds.length === 0) || forced).toBe(true);
    }
    if (step.as === 'Succeeded') expect([claim.state, health.phase, answers]).toEqual(['Replacing', 'Connected', true]);
    if (now > new Date(at(3600))) expect(step.do).not.toBe('wait');
  };
  fc.assert(fc.property(situations, holds), { numRuns: 5000 });
});
