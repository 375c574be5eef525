import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../../src/cli/connect.ts';
import { advisoriesOf } from '../../../src/jenkins/candidates/advisories.ts';
import { watchFleet } from '../../../src/jenkins/fleet.ts';
import { baseline } from '../../../src/jenkins/profiles/match.ts';
import { Caches } from '../../../src/kube/caches.ts';
import { startProxy } from '../../faults/proxy.ts';
import { useSandbox } from '../../sandbox.ts';

const sandbox = await useSandbox({ operator: false });

test('a check whose API server goes away leaves no rejection unhandled, which would end the operator', async () => {
  const proxy = await startProxy(sandbox, () => {});
  const { client } = connect({ kubeconfig: sandbox.writeKubeconfig('proxied', sandbox.adminToken, `${proxy.url}/a`) });
  const [stop, unhandled] = [new AbortController(), vi.fn()];
  process.on('unhandledRejection', unhandled);
  onTestFinished(() => {
    stop.abort();
    process.off('unhandledRejection', unhandled);
  });
  const caches = new Caches(client, pino({ level: 'silent' }), stop.signal);
  const fleet = watchFleet(caches, sandbox.namespace);
  await caches.synced();
  const revision = await fleet.revisions.save(baseline);
  const source = { catalog: async () => ({ advisories: [] }) };
  proxy.stop();

  const status = { core: baseline.core, revision, history: [{ revision }] };
  await expect(advisoriesOf({ fleet, source }, { status })).rejects.toThrow();
  await new Promise(setImmediate);
  expect(unhandled).not.toHaveBeenCalled();
});
