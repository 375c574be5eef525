import { once } from 'node:events';
import { copyFile, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { addBiosRollout, addControllers, addUntidyControllers } from '../sandbox/example-fleet.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { tool } from '../sandbox/tools.ts';
import { untilSignalled } from './service.ts';
import { type TrustFlags, withTrustFlags } from './upstream.ts';

interface Flags extends TrustFlags {
  dir: string;
  empty?: boolean;
  operator: boolean;
  upstreamUrl?: string;
}

export function register(program: Command): void {
  withTrustFlags(program.command('sandbox'))
    .description('run Instar on a local control plane, with stand-ins for Jenkins and servers')
    .requiredOption('--dir <folder>', 'where to write kubeconfig, sandbox.json and the logs')
    .option('--empty', 'without the example fleet')
    .option('--no-operator', 'without the operator, to run your own')
    .option('--upstream-url <url>', 'an update site in place of the stand-in; "" for none')
    .action(serve);
}

async function serve({ empty, operator, upstreamUrl, ...flags }: Flags): Promise<void> {
  const signal = untilSignalled();
  const dir = resolve(flags.dir);
  const [kubeconfig, summary, state] = [join(dir, 'kubeconfig'), join(dir, 'sandbox.json'), join(dir, 'instar-state')];
  if (await isRunning(summary)) throw new Error(`A sandbox is running in ${dir}. Stop it, or choose another folder.`);
  for (const path of [summary, state]) await rm(path, { recursive: true, force: true });

  const site = upstreamUrl !== undefined && {
    upstreamURL: upstreamUrl,
    upstreamRootCA: flags.upstreamRootCa?.join('') ?? '',
  };
  const sandbox = await startSandbox({
    dir: state,
    operator,
    api: true,
    values: { bios: { pollSeconds: 1 }, jenkins: { ...site, upstreamSignature: flags.upstreamSignature } },
    // The Jenkins stand-in has no use for real archives, and another site may have only metadata.
    kubelet: { initContainers: upstreamUrl ? 'skip' : 'run', bootMs: 1000 },
  });
  try {
    sandbox.site.release('2.528.3');
    await sandbox.kubelet.snapshots.install();
    if (!empty) await Promise.all([addControllers(sandbox), addBiosRollout(sandbox, 'Reserved')]);
    if (!empty) await addUntidyControllers(sandbox);
    await copyFile(sandbox.kubeconfig, kubeconfig);
    const upstreamRootCa = join(state, 'upstream-root-ca.pem');
    await writeFile(upstreamRootCa, sandbox.values.jenkins.upstreamRootCA);
    const facts = {
      apiUrl: sandbox.api.url,
      token: sandbox.adminToken,
      upstreamUrl: upstreamUrl ?? sandbox.site.url,
      upstreamRootCa,
    };
    await writeFile(join(state, 'sandbox.json'), `${JSON.stringify(facts, null, 2)}\n`, { mode: 0o600 });
    await rename(join(state, 'sandbox.json'), summary);
    console.log(`Dashboard and API: ${facts.apiUrl} (the token is in ${summary})`);
    console.log(`Cluster:           export KUBECONFIG=${kubeconfig}`);
    console.log(`kubectl and helm:  export PATH=$PATH:${dirname(await tool('kubectl'))}`);
    console.log(`Logs:              ${state}\nPress Ctrl-C to stop.`);
    if (!signal.aborted) await once(signal, 'abort');
  } finally {
    await rm(summary, { force: true });
    await sandbox.stop();
  }
  process.exit(0);
}

async function isRunning(summary: string): Promise<boolean> {
  try {
    const { apiUrl } = JSON.parse(await readFile(summary, 'utf8'));
    return (await fetch(`${apiUrl}/healthz`, { signal: AbortSignal.timeout(2000) })).ok;
  } catch {
    return false;
  }
}
