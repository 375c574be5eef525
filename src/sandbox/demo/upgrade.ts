import { isFinished, operations } from '../../jenkins/kinds/brood-operation.ts';
import { candidates } from '../../jenkins/kinds/candidate.ts';
import { type Controller, controllers } from '../../jenkins/kinds/controller.ts';
import { CHECK_ANNOTATION, profiles } from '../../jenkins/kinds/profile.ts';
import { conditionOf } from '../../kube/conditions.ts';
import { addControllers, applyExamples } from '../example-fleet.ts';
import type { Narrator } from './narrator.ts';

const NAMES = ['staging', 'payments', 'web'];
const PATCH = '2.528.3';
const CANDIDATE = { name: 'lts-2-528-2-528-3' };

export async function tellUpgrade(narrator: Narrator): Promise<void> {
  const { sandbox } = narrator;
  async function showFleet(state: (controller: Controller) => unknown): Promise<void> {
    for (const name of NAMES) await narrator.sees(controllers, { namespace: 'ci', name }, state);
    await narrator.kubectl('get controllers -n ci');
  }

  narrator.step('A team applies a version profile and three Controllers, with upgradePolicy: manual.');
  await addControllers(sandbox);
  await showFleet(({ status }) => status?.phase === 'Connected');

  narrator.step(`Jenkins ${PATCH} comes out. Instar resolves its plugins and offers a candidate.`);
  sandbox.site.release(PATCH);
  await sandbox.client.patch(
    profiles,
    { name: 'lts-2-528' },
    { metadata: { annotations: { [CHECK_ANNOTATION]: 'now' } } },
  );
  const { status } = await narrator.sees(candidates, CANDIDATE, ({ status }) => status?.phase === 'Ready');
  await narrator.kubectl('get profilecandidates');
  for (const { id, from, to } of status?.changes?.updated ?? []) narrator.say(`updates ${id} from ${from} to ${to}`);
  for (const { id, version } of status?.changes?.added ?? []) narrator.say(`adds ${id} ${version}`);
  for (const { id, plugin = 'the core', message } of status?.changes?.advisoriesFixed ?? []) {
    narrator.say(`fixes ${id} in ${plugin}: ${message}`);
  }

  narrator.step('One REST call promotes it. The policy holds every controller where it is.');
  const { token } = await sandbox.addUser('release-manager', 'instar-promoter');
  const path = `/api/v1/version-candidates/${CANDIDATE.name}/promote`;
  const reply = await fetch(sandbox.api.url + path, { method: 'POST', headers: { authorization: `Bearer ${token}` } });
  if (!reply.ok) throw new Error(`The promotion was refused: ${await reply.text()}`);
  narrator.say(`$ curl -X POST -H "Authorization: Bearer $TOKEN" $INSTAR${path}\n${reply.status} ${reply.statusText}`);
  await showFleet((controller) => conditionOf(controller, 'UpgradePending'));

  narrator.step('A BroodOperation releases it wave by wave, and waits for a running build.');
  const build = sandbox.kubelet.jenkins.get('ci', 'payments').startBuild({ kind: 'pipeline', job: 'deploy' });
  narrator.say(
    `$ kubectl apply -f examples/jenkins/release.yaml\n${await applyExamples(sandbox, 'jenkins/release.yaml')}`,
  );
  const payments = { namespace: 'ci', name: 'payments' };
  const draining = await narrator.sees(controllers, payments, ({ status }) => status?.release?.message);
  narrator.say(`payments: ${draining.status?.release?.message}`);
  build.finish();
  const operation = await narrator.sees(operations, { namespace: 'ci', name: 'release' }, isFinished);
  for (const { wave, name, state } of operation.status?.targets ?? []) narrator.say(`wave ${wave}: ${name} ${state}`);
  await showFleet(({ status }) => status?.phase === 'Connected' && status.jenkinsVersion === PATCH);
}
