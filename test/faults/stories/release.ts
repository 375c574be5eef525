import { pino } from 'pino';
import { provisioningDefaults } from '../../../src/jenkins/kinds/defaults.ts';
import { profiles } from '../../../src/jenkins/kinds/profile.ts';
import { pods } from '../../../src/kube/builtin.ts';
import { Caches } from '../../../src/kube/caches.ts';
import { jenkinsFleet, reasonsOf } from './jenkins.ts';

const WAVES = { good: 0, bad: 1, last: 1 };
const NAMES = Object.keys(WAVES);

/**
 * A new core is held until the policy lets it out, one controller at a time. The first has a build to finish. The
 * second crashes on it and is rolled back, so the third, which shares its wave, is never touched.
 */
export async function tell(run) {
  const { sandbox, name, defer, begin, end, reach, act } = run;
  const { client, kubelet } = sandbox;
  const fleet = await jenkinsFleet(run);
  const all = async (holds) => (await Promise.all(NAMES.map(fleet.get))).every(holds);
  const setPolicy = (upgradePolicy) =>
    client.apply(provisioningDefaults, { metadata: { name: 'default' }, spec: { upgradePolicy } });
  defer(() => client.delete(provisioningDefaults, { name: 'default' }));
  await setPolicy('manual');
  for (const each of NAMES) await fleet.add(each, { rolloutWave: WAVES[each] });
  await reach('three controllers', () => all(({ status }) => status.lastGood));

  defer(kubelet.jenkins.faults.crashAtBoot.add((boot) => boot.name === 'bad' && boot.core === '2.528.2'));
  const build = fleet.jenkins('good').startBuild({ kind: 'freestyle' });
  const made = await podsMade(run);
  kubelet.jenkins.resetPeakDown();
  await begin();

  await act('an edit', () => client.patch(profiles, { name }, { spec: { version: '2.528.2' } }));
  await reach('the hold', () => all((each) => reasonsOf(each).UpgradePending === 'ManualPolicy'));
  const whileHeld = { pods: [...made], operations: (await fleet.automatic()).length };
  await act('the policy', () => setPolicy('auto'));
  await reach('the drain', async () => (await fleet.status('good')).release.state !== 'Claimed');
  build.finish();
  await reach('the halt', async () => (await fleet.automatic()).some(({ status }) => status.finishedAt));
  await reach('rest', () => all(({ status }) => status.phase === 'Connected' && !status.due));
  await end();

  const outcomes = await Promise.all(NAMES.map(async (each) => [each, await fleet.outcomeOf(each)]));
  return {
    whileHeld,
    pods: made,
    peakDown: kubelet.jenkins.peakDown,
    buildsKilled: fleet.counts('good').buildsKilled,
    operations: (await fleet.automatic()).map(({ status }) => [
      status.phase,
      ...status.targets.map((target) => `${target.name} ${target.state}`).sort(),
    ]),
    ...Object.fromEntries(outcomes),
  };
}

/** The pods made from now on, in order. Boots will not do: a crashing pod boots any number of times. */
async function podsMade({ sandbox, name: namespace, defer }) {
  const known = new Set((await sandbox.client.list(pods, { namespace })).map(({ metadata }) => metadata.uid));
  const made = [];
  const stop = new AbortController();
  defer(() => stop.abort());
  new Caches(sandbox.client, pino({ level: 'silent' }), stop.signal)
    .watch(pods, { namespace })
    .onChange(({ metadata, spec }) => {
      if (!known.has(metadata.uid)) made.push(`${metadata.name} ${spec.containers[0].image.split(':')[1]}`);
      known.add(metadata.uid);
    });
  return made;
}

const runs = (core) => ({ status: { phase: 'Connected' }, jenkins: { core, quietingDown: false }, podIsCurrent: true });

export const ending = {
  whileHeld: { pods: [], operations: 0 },
  pods: ['good-0 2.528.2', 'bad-0 2.528.2', 'bad-0 2.528.1'],
  peakDown: 1,
  buildsKilled: 0,
  operations: [['Failed', 'bad Failed', 'good Succeeded', 'last Skipped']],
  good: runs('2.528.2'),
  bad: { ...runs('2.528.1'), conditions: { UpgradePending: 'ReleaseFailed' } },
  last: { ...runs('2.528.1'), conditions: { UpgradePending: 'Halted' } },
};
