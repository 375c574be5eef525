import { controllers } from '../../jenkins/kinds/controller.ts';
import { configMaps } from '../../kube/builtin.ts';
import { conditionOf } from '../../kube/conditions.ts';
import type { Narrator } from './narrator.ts';

const WEB = { namespace: 'ci', name: 'web' };
const BUNDLE = { namespace: 'ci', name: 'web-bundle' };

export async function tellBundles(narrator: Narrator): Promise<void> {
  const { client, kubelet } = narrator.sandbox;
  async function push(version: string, from: string, to: string): Promise<void> {
    const jcasc = (await client.get(configMaps, BUNDLE))?.data?.['jenkins.yaml']?.replace(from, to);
    await client.patch(configMaps, BUNDLE, { data: { 'bundle.yaml': `version: "${version}"`, 'jenkins.yaml': jcasc } });
    narrator.say(`Version ${version} has "${to}" in place of "${from}".`);
  }
  const counts = kubelet.jenkins.counts(WEB.namespace, WEB.name);
  const { boots } = counts;

  narrator.step('The web team pushes a new configuration bundle. It is validated and hot reloaded.');
  await push('2', 'numExecutors: 0', 'numExecutors: 2');
  const { status } = await narrator.sees(controllers, WEB, ({ status }) => status?.applied?.bundle?.version === '2');
  const { action, source, success } = status?.bundle?.reports?.[0] ?? {};
  narrator.say(`Report: ${JSON.stringify({ action, source, success })}`);
  narrator.say(`Jenkins counted reloads: ${counts.reloads}, restarts: ${counts.boots - boots}.`);

  narrator.step('The next version has a typing error. It is rejected, and Jenkins never loads it.');
  await push('3', 'numExecutors', 'numExecutros');
  const web = await narrator.sees(controllers, WEB, ({ status }) => status?.bundle?.available?.state === 'Rejected');
  narrator.say(conditionOf(web, 'BundleValid')?.message ?? '');
  await narrator.kubectl('get controller web -n ci');
}
