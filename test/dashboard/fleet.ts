import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { provisioningDefaults } from '../../src/jenkins/kinds/defaults.ts';
import { CHECK_ANNOTATION, profiles } from '../../src/jenkins/kinds/profile.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { until } from '../../src/sandbox/process.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { startServers } from '../../src/sandbox/servers.ts';
import { ADVISORIES } from '../../src/sandbox/update-site-catalogue.ts';

export const MARKUP = '<img src=x onerror=alert(1)>';

/**
 * Under the manual policy, two profiles that each have a Ready candidate; four controllers, of which ledger pins a git
 * that its candidate has left behind; and four servers that wait for approval. Every outside source speaks markup.
 */
export async function addFleet(sandbox: Sandbox) {
  const { client, namespace } = sandbox;
  const putBundle = (name: string, version: string, files: Record<string, string> = {}) =>
    client.apply(configMaps, {
      metadata: { namespace: 'ci', name },
      data: {
        'bundle.yaml': `version: "${version}"`,
        'jenkins.yaml': `jenkins: { systemMessage: "v${version}" }`,
        ...files,
      },
    });
  const controller = (name: string) => client.get(controllers, { namespace: 'ci', name });

  const servers = await startServers(sandbox, { name: 'db', count: 4, racks: 2, state: 'Reserved' });
  await client.create(biosVersionSets, {
    metadata: { name: 'db' },
    spec: {
      serverSelector: servers.selector,
      biosVersionTemplate: { ...servers.template(MARKUP), serverMaintenancePolicy: 'OwnerApproval' },
      execution: { canary: 0, maxParallel: 4, failurePolicy: 'FailAtEnd' },
    },
  });

  await sandbox.addNamespace('ci');
  await client.create(provisioningDefaults, { metadata: { name: 'default' }, spec: { upgradePolicy: 'manual' } });
  const data = { 'plugins.txt': 'git\nconfiguration-as-code\n' };
  await client.create(configMaps, { metadata: { namespace, name: 'plugins' }, data });
  for (const [name, version] of Object.entries({ current: '2.528', previous: '2.516' })) {
    const spec = { version, resolveVersion: `${version}.1`, pluginSetRef: { name: 'plugins' } };
    await client.create(profiles, { metadata: { name }, spec });
  }
  await Promise.all([putBundle('web', '1'), putBundle('ledger', '1', { 'plugins.txt': 'git:5.8.0' })]);
  const specs = {
    web: { version: '2.528', bundleRef: { name: 'web' } },
    shop: { version: '2.528', rolloutWave: 1 },
    ledger: { version: '2.528', rolloutWave: 2, bundleRef: { name: 'ledger' } },
    archive: { version: '2.516' },
  };
  for (const [name, spec] of Object.entries(specs)) {
    await client.create(controllers, { metadata: { namespace: 'ci', name }, spec });
  }
  for (const name of Object.keys(specs))
    await until(name, async () => (await controller(name)).status?.phase === 'Connected');

  ADVISORIES.push({ id: 'SECURITY-6666', name: 'git', day: '2.528.3', message: MARKUP, pattern: '.*' });
  sandbox.site.release('2.528.3');
  for (const name of ['current', 'previous']) {
    await client.patch(profiles, { name }, { metadata: { annotations: { [CHECK_ANNOTATION]: 'now' } } });
  }
  for (const name of ['current-2-528-3', 'previous-2-516-3']) {
    await until(name, async () => (await client.get(candidates, { name }))?.status?.phase === 'Ready');
  }
  return { putBundle, controller, servers: servers.servers };
}
