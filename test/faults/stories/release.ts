import { operations } from '../../../src/jenkins/kinds/brood-operation.ts';
import { provisioningDefaults } from '../../../src/jenkins/kinds/defaults.ts';
import { profiles } from '../../../src/jenkins/kinds/profile.ts';
import { HALTS } from '../../../src/jenkins/policy/halts.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { unless } from '../../../src/kube/client.ts';
import { jenkinsFleet, reasonsOf, runs } from './jenkins.ts';

export const owns = /auto-\d+|instar-halts|provisioningdefaults/;

const CONTROLLERS = { good: { rolloutWave: 0 }, bad: { rolloutWave: 1 }, last: { rolloutWave: 2 } };
const NAMES = Object.keys(CONTROLLERS);

/**
 * A new core is held until the policy lets it out, one controller at a time. The first has a build to finish. The
 * second crashes on it and is rolled back, so the third is never touched. The halt stays, while
 * one that nothing asks for is forgotten.
 */
export async function tell(run) {
  const { sandbox, name, defer, begin, end, reach } = run;
  const { client, kubelet } = sandbox;
  const fleet = await jenkinsFleet(run);
  const all = async (holds) => (await Promise.all(NAMES.map(fleet.get))).every(holds);
  const setPolicy = (upgradePolicy) =>
    client.apply(provisioningDefaults, { metadata: { name: 'default' }, spec: { upgradePolicy } });
  defer(() => client.delete(provisioningDefaults, { name: 'default' }));
  const halts = { namespace: sandbox.namespace, name: HALTS };
  const createdAt = (time) =>
    client.patch(configMaps, halts, { metadata: { annotations: { 'instar.dev/created': time } } });
  // Halts that look restored are left alone, so none is pruned between two tellings.
  defer(() => createdAt(null).catch(unless(404)));
  const automatic = () => client.list(operations, { namespace: sandbox.namespace });
  defer(async () => {
    for (const { metadata } of await automatic()) await client.delete(operations, metadata);
  });
  await setPolicy('manual');
  await fleet.start(CONTROLLERS);
  // Only now has the operator surely seen the last telling's controllers go, which these would let out.
  await client.delete(configMaps, halts);

  fleet.onBoot('crashAtBoot', (boot) => boot.name === 'bad' && boot.core === '2.528.2');
  const build = fleet.jenkins('good').startBuild({ kind: 'freestyle' });
  const made = fleet.podsMade();
  begin();

  await client.patch(profiles, { name }, { spec: { version: '2.528.2' } });
  await reach('the hold', () => all((each) => reasonsOf(each).UpgradePending === 'ManualPolicy'));
  const whileHeld = { pods: [...made], operations: (await automatic()).length };
  await setPolicy('auto');
  await reach('the drain', async () => (await fleet.status('good')).release.state !== 'Claimed');
  build.finish();
  await reach('the halt', async () =>
    (await automatic()).some(({ status }) => status.finishedAt && status.phase === 'Failed'),
  );
  await reach('rest', () => all(({ status }) => status.phase === 'Connected' && !status.due));
  // A fault can delay their creation, which makes them look restored too.
  await createdAt((await client.get(configMaps, halts)).metadata.creationTimestamp);
  await client.patch(configMaps, halts, { data: { obsolete: 'auto-000000' } });
  await reach('the pruning', async () => !(await client.get(configMaps, halts)).data.obsolete);
  await end();

  const outcomes = await Promise.all(NAMES.map(async (each) => [each, await fleet.outcomeOf(each)]));
  return {
    whileHeld,
    halts: Object.values((await client.get(configMaps, halts)).data),
    pods: made,
    peakDown: kubelet.jenkins.peakDownIn.get(name),
    buildsKilled: fleet.counts('good').buildsKilled,
    // One whose status an outage has delayed joins the next operation, which for the third never comes.
    targets: (await automatic())
      .flatMap(({ status }) => status.targets.map((target) => `${target.name} ${target.state}`))
      .filter((each) => each !== 'last Skipped')
      .sort(),
    ...Object.fromEntries(outcomes),
  };
}

export const ending = {
  whileHeld: { pods: [], operations: 0 },
  pods: ['good-0 2.528.2', 'bad-0 2.528.2', 'bad-0 2.528.1'],
  halts: ['instar-system/auto'],
  peakDown: 1,
  buildsKilled: 0,
  targets: ['bad Failed', 'good Succeeded'],
  good: runs('2.528.2'),
  bad: { ...runs('2.528.1'), conditions: { UpgradePending: 'ReleaseFailed' } },
  last: { ...runs('2.528.1'), conditions: { UpgradePending: 'Halted' } },
};
