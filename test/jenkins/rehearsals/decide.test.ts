import { describe, expect, test } from 'vitest';
import { decide as decideOperation } from '../../../src/jenkins/brood/decide.ts';
import { withClaim } from '../../../src/jenkins/brood/rehearsals.ts';
import { basisOf } from '../../../src/jenkins/rehearsals/basis.ts';
import { decide, ending, judged } from '../../../src/jenkins/rehearsals/decide.ts';
import { copyOf, STEPS } from '../../../src/jenkins/rehearsals/layout.ts';
import { openPolicy } from '../../../src/jenkins/rehearsals/network.ts';
import { summaryOf } from '../../../src/jenkins/rehearsals/summary.ts';
import { blueprint, controller, now, request, sourcesWith, started } from '../brood/fleet.ts';

const operation = request({ action: { verb: 'rehearse', rehearse: { candidate: 'patch' } } });
const candidate = {
  metadata: { name: 'patch' },
  spec: { profileRef: 'lts', resolveVersion: '2.528.3' },
  status: { phase: 'Ready', revision: 'new' },
};
const [claim] = withClaim(operation, controller('ci'), { digest: 'new' }, now);
const later = (ms) => new Date(+now + ms);
const done = (result, reason = result, more = {}) => ({
  ...claim,
  state: 'Done',
  outcome: { result, reason, message: 'Found.' },
  ...more,
});
const having = (name, ...rehearsals) => controller(name, { status: { rehearsals } });

describe('a rehearsal', () => {
  const copy = copyOf(controller('ci'), claim);
  const ready = { podIP: '10.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] };
  const livePod = { metadata: { uid: 'live' }, status: ready };

  test('a failure that the second copy could not check stands, and says so however long it is', () => {
    const suspected = { result: 'Failed', reason: 'JobsLost', message: 'These jobs did not load: a, b. '.repeat(33) };
    const noRoom = { result: 'Inconclusive', reason: 'NoRoom', message: 'The node is full.' };
    expect(ending({ ...claim, suspected }, noRoom, now).outcome).toEqual({
      ...suspected,
      message: expect.stringMatching(/^Not compared with a copy of what runs today \(NoRoom\)\. These jobs/),
    });
    const unpulled = { name: 'Pod', state: 'Failed', reason: 'ImagePullBackOff', message: 'No such image.' };
    expect(judged({ ...claim, suspected }, [unpulled], undefined, now).outcome.message).toMatch(
      /^Not compared with a copy of what runs today \(ImagePullBackOff\)\. These jobs/,
    );
  });

  const open = openPolicy(copy, {}, [], 'instar-system');
  const sealed = { ...open, spec: { ...open.spec, egress: undefined } };
  const exit = (name, exitCode = 0, message?) => ({
    name,
    ready: exitCode === 0,
    state: { terminated: { exitCode, message } },
  });
  const pod = (cue?, exits = [], status = {}, metadata = {}) => ({
    metadata: { ...copy, creationTimestamp: now.toISOString(), annotations: { 'instar.dev/cue': cue }, ...metadata },
    spec: { containers: [] },
    status: { initContainerStatuses: exits, ...status },
  });
  const [tried, proved] = [[exit(STEPS.reach)], [exit(STEPS.reach), exit(STEPS.prove)]];
  const going = pod('start', proved, {}, { deletionTimestamp: 'now' });
  const earlier = pod('start', proved, {}, { name: 'earlier' });

  function next(state, copyPod, policy, { status = {}, at = now, ...more } = {}) {
    const rehearsal = { ...claim, state, basis: basisOf(controller('ci'), {}), livePod: 'live/undefined' };
    const policies = policy ? [policy] : [];
    const seen = {
      controller: controller('ci', { status: { rehearsals: [rehearsal], ...status } }),
      copies: { pods: copyPod ? [copyPod] : [], files: [], policies },
      ...{ operation, livePod, policies, blueprint: {}, ...more },
    };
    const step = decide(seen, at);
    if (step?.do === 'record') return step.rehearsal.outcome?.reason ?? step.rehearsal.state;
    return step?.do === 'remove' ? `remove ${step.what}` : step?.do;
  }

  test.each([
    ['Claimed', undefined, undefined, 'build'],
    ['Preparing', undefined, open, 'stage'],
    ['Preparing', earlier, undefined, 'remove pods'],
    ['Preparing', pod(), open, undefined],
    ['Preparing', pod(undefined, tried), open, 'Isolating'],
    ['Isolating', pod(undefined, tried), open, 'seal'],
    ['Isolating', pod(undefined, tried), sealed, 'seal'],
    ['Isolating', pod('sealed', tried), sealed, undefined],
    ['Isolating', pod('sealed', proved), open, 'seal'],
    ['Isolating', pod('sealed', proved), sealed, 'callWitness'],
    ['Isolating', pod('sealed', [exit(STEPS.prove, 1, 'NotIsolated: It reaches.')]), sealed, 'NotIsolated'],
    ['Isolating', undefined, sealed, 'CopyLost'],
    ['Booting', pod('sealed', proved), sealed, 'start'],
    ['Booting', pod('sealed', proved), open, 'NotIsolated'],
    ['Booting', pod('start', proved), undefined, 'NotIsolated'],
    ['Booting', pod('start', proved, {}, { labels: {} }), sealed, 'NotIsolated'],
    ['Booting', pod('start', [...proved, exit('own', 1, 'Secret: word')]), sealed, 'InitFailed'],
    ['Booting', pod('start', proved, { containerStatuses: [exit('jenkins', 5)] }), sealed, 'readCrash'],
    ['Booting', pod('start', proved, { phase: 'Failed', reason: 'Evicted' }), sealed, 'CopyLost'],
    ['Booting', pod('start', proved, ready), sealed, 'compare'],
    ['Clearing', pod('start', proved), sealed, 'remove pods'],
    ['Clearing', going, sealed, undefined],
    ['Clearing', undefined, sealed, 'remove policies'],
    ['Clearing', undefined, undefined, 'Done'],
    ['Done', pod(), sealed, 'remove pods'],
  ])('%#: from %s', (state, copyPod, policy, expected) => {
    expect(next(state, copyPod, policy)).toBe(expected);
  });

  test.each([
    [{ operation: undefined }, 'Canceled'],
    [{ operation: { ...operation, spec: { cancel: true } } }, 'Canceled'],
    [{ status: { release: { state: 'Claimed' } } }, 'Postponed'],
    [{ status: { applied: blueprint('new') } }, 'Postponed'],
    [{ claimCameLate: true }, 'Postponed'],
    [{ livePod: { ...livePod, metadata: { uid: 'next' } } }, 'LiveDisturbed'],
    [{ at: new Date(claim.deadline) }, 'DeadlineExceeded'],
    [{ controller: undefined }, 'remove pods'],
  ])('ends with %j', (more, expected) => {
    expect(next('Booting', pod('start', proved), sealed, more)).toBe(expected);
  });

  test('a pod that does not go keeps its policy, but not its operation', () => {
    const at = later(600_000);
    expect([next('Clearing', going, sealed, { at }), next('Done', going, sealed, { at })]).toEqual(['Done', undefined]);
  });
});

describe('its operation', () => {
  const claimed = ({ acts }) => acts.map((act) => `${act.do} ${act.controller.metadata.name}`);

  test("takes the profile's controllers in spite of freezes and holds, and waits for a release", async () => {
    const hold = { until: later(1e9).toISOString(), reason: 'Busy' };
    const fleet = [
      controller('held', { spec: { hold } }),
      controller('other', { spec: { version: '2.541' } }),
      controller('releasing', { status: { release: { state: 'Draining', operation: 'team/x' } } }),
    ];
    const freezes = [{ from: later(-1e6).toISOString(), until: later(1e9).toISOString() }];
    const sources = sourcesWith(fleet, { candidates: [candidate], defaults: { execution: { freezes } } });
    const decision = decideOperation(await started(operation, sources), sources, now);
    expect(claimed(decision)).toEqual(['claim held']);
    expect(decision.status.targets).toMatchObject([{ name: 'held' }, { name: 'releasing', reason: 'HeldElsewhere' }]);
  });

  test('goes on after a failure, and leaves a claim alone until its operation has saved the outcome', async () => {
    const sources = sourcesWith([controller('a'), controller('b')], { candidates: [candidate] });
    const first = await started(operation, sources);
    const second = await started(
      request({ ...operation.spec, targets: { names: ['a'] } }, { name: '2', uid: '2' }),
      sources,
    );
    sources.controllers.put(having('a', done('Failed')));
    const decision = decideOperation(first, sources, now);
    expect([claimed(decision), claimed(decideOperation(second, sources, now))]).toEqual([['claim b'], []]);
    sources.operations.put({ ...first, status: decision.status });
    expect(claimed(decideOperation(second, sources, now))).toEqual(['claim a']);
  });

  test('keeps the place of a target whose claim is given back', async () => {
    const sources = sourcesWith([controller('a'), controller('b')], { candidates: [candidate] });
    const running = await started(operation, sources);
    running.status.targets[0].state = 'Dispatched';
    sources.controllers.put(having('a', done('Postponed')));
    expect(claimed(decideOperation(running, sources, now))).toEqual(['claim a']);
  });

  test('a new claim keeps the last result of each subject, and none that was called off', () => {
    const kept = [done('Failed', 'Other', { candidate: 'fix' }), done('Passed')];
    const list = withClaim(operation, having('ci', done('Failed'), ...kept, done('Canceled')), { digest: 'new' }, now);
    expect(list).toEqual([...kept, claim]);
  });
});

describe("a candidate's summary", () => {
  test('groups by cause, and counts only answers as rehearsed', () => {
    const fleet = [
      ...['b', 'a'].map((name) => having(name, done('Failed', 'CloudsLost'))),
      having('fine', done('Passed'), done('Canceled')),
      having('full', done('Inconclusive', 'NoRoom')),
      having('new', done('Failed', 'BootFailed', { candidate: 'another' })),
    ];
    expect(summaryOf(candidate, fleet, false, now)).toMatchObject({
      message: 'Rehearsed on 3 of 5 controllers; 2 lose a cloud; 1 could not be rehearsed (NoRoom).',
      causes: [{ controllers: [{ name: 'a' }, { name: 'b' }] }, { reason: 'NoRoom' }, { result: 'NotRehearsed' }],
    });
    expect(summaryOf(candidate, [controller('ci')], false, now)).toBeUndefined();
  });

  test.each([
    [{ basis: basisOf(controller('ci'), {}) }, now, undefined],
    [{ revision: 'before' }, now, 'the candidate has changed'],
    [{ basis: 'before' }, now, 'the controller has changed'],
    [{}, later(7 * 86_400_000), 'over a week has passed'],
  ])('is stale or not after %j', (more, at, why) => {
    const { stale } = summaryOf(candidate, [having('ci', done('Passed', 'Passed', more))], false, at);
    expect(stale).toBe(why && `Stale: for 1, ${why} since. Rehearse again.`);
  });
});
