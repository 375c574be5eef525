import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { claimantsOf, isInProgress } from '../../src/jenkins/brood/claims.ts';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { Caches } from '../../src/kube/caches.ts';
import { HOLDER_ANNOTATION } from '../../src/metal/kinds/marks.ts';
import { until } from '../../src/sandbox/process.ts';
import { NEW, team } from '../e2e/rollout-team.ts';
import { rollout } from '../metal/bios.ts';
import { useSandbox } from '../sandbox.ts';
import { startProxy } from './proxy.ts';

const sandbox = await useSandbox({
  operator: false,
  kubelet: { initContainers: 'skip' },
  values: { bios: { pollSeconds: 0.2 } },
});
const { client } = sandbox;
sandbox.site.release(NEW);
await client.apply(provisioningDefaults, { metadata: { name: 'default' }, spec: { upgradePolicy: 'manual' } });
let onWrite = () => {};
const proxy = await startProxy(sandbox, (...write) => onWrite(...write));
afterAll(proxy.stop);
await sandbox.operator.start({
  KUBECONFIG: sandbox.writeKubeconfig('proxied', sandbox.operatorToken, `${proxy.url}/operator`),
});

const watching = new AbortController();
afterAll(() => watching.abort());
const all = new Caches(client, pino({ level: 'silent' }), watching.signal).watch(controllers);
const execution = { canary: 0, maxParallel: 1 };

/** The first claim's connection is cut after `meanwhile`, and it lands behind the next. */
function delayFirstClaim(isClaim, meanwhile) {
  let land = null;
  onWrite = async (write, moment) => {
    if (!isClaim(write)) return;
    if (moment === 'after') return land();
    if (land) return;
    const landAfter = new Promise((resolve) => {
      land = resolve;
    });
    await meanwhile();
    return { landAfter };
  };
}

test('a server whose claim lands after its slot has gone to another waits for a new turn', async (context) => {
  const it = await rollout(sandbox, context, { name: 'late', count: 2, state: 'Reserved' });
  delayFirstClaim(
    ({ path, body }) => path.includes('/servers/') && body.metadata?.annotations?.[HOLDER_ANNOTATION],
    () => it.approve(0).then(() => it.childIs('Pending AwaitingAdmission', 0)),
  );
  await it.start({}, { execution });
  await it.approve(1);
  await it.childIs('Completed Updated', 0);
  await it.childIs('Completed Updated', 1);
  expect(it.peak.total).toBe(1);
});

test.each([
  ['restart', {}, ['Draining', 'Replacing']],
  ['rehearse', { rehearse: { candidate: 'rehearse-2-528-2' } }, ['Preparing', 'Isolating', 'Booting']],
])('so does a controller that is to %s', async (verb, more, atWork) => {
  const fleet = await team(sandbox, expect, verb, { a: {}, b: {} });
  onTestFinished(fleet.remove);
  const metadata = { name: `${verb}-2-528-2` };
  await client.ensure(candidates, { metadata, spec: { profileRef: verb, resolveVersion: NEW } });
  await expect.poll(() => client.get(candidates, metadata)).toMatchObject({ status: { phase: 'Ready' } });

  // Another operation has the first controller for now, so the first claim is for the second.
  const build = fleet.jenkins('a').startBuild({ kind: 'freestyle' });
  const earlier = await fleet.run('earlier', { action: { verb: 'restart' }, targets: { names: ['a'] } });
  await expect.poll(() => fleet.report('earlier')).toEqual({ a: 'Dispatched Draining' });
  delayFirstClaim(
    ({ path, body }) => path.includes('/controllers/') && claimantsOf(body).some(Boolean),
    async () => {
      await client.delete(operations, earlier.metadata);
      await until('the withdrawal', async () => !(await fleet.each(isInProgress)).a);
      build.finish();
    },
  );

  const { metadata: late } = await fleet.run('late', { action: { verb, ...more }, execution });
  const isAtWork = ({ status: { release, rehearsals = [] } = {} }) =>
    [release, ...rehearsals].some((claim) => claim?.operationUID === late.uid && atWork.includes(claim.state));
  const counts = [];
  onTestFinished(all.onChange(() => counts.push(all.list().filter(isAtWork).length)));
  await fleet.ends('late', 'Succeeded', { a: 'Succeeded', b: 'Succeeded' });
  expect(Math.max(...counts)).toBe(1);
});
