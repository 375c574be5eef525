import { once } from 'node:events';
import { type AddressInfo, createServer as createSocket } from 'node:net';
import type { Command } from 'commander';
import { createServer } from '../api/server.ts';
import { serveUpdateCenter } from '../jenkins/updatecenter/server.ts';
import { Caches } from '../kube/caches.ts';
import { connect } from './connect.ts';
import { keepHeapSmall } from './heap.ts';
import {
  createLog,
  flag,
  type ServiceFlags,
  serviceUpstreamOf,
  untilSignalled,
  wholeNumber,
  withServiceFlags,
} from './service.ts';

const GRACE_MS = 10_000;

interface Flags extends ServiceFlags {
  host: string;
  port: number;
  updateCenterPort: number;
  requestsPerMinute: number;
  proxies: number;
}

export function register(program: Command): void {
  const count = (flags: string, help: string, value: number) => flag(flags, help).argParser(wholeNumber).default(value);
  withServiceFlags(program.command('api').description('serve REST, MCP, the dashboard and the update center'))
    .addOption(flag('--host <address>', 'the address to listen on').default('127.0.0.1'))
    .addOption(count('--port <port>', 'the port; 0 for any free one', 8080))
    .addOption(count('--update-center-port <port>', "the update center's port; 0 for any free one", 8082))
    .addOption(count('--requests-per-minute <n>', 'how many requests one user may make', 1200))
    .addOption(count('--proxies <n>', 'how many proxies in front add to X-Forwarded-For', 0))
    .action(serve);
}

/** "::" takes both families, but cannot be bound on a node without IPv6. */
async function bindable(host: string): Promise<string> {
  if (host !== '::') return host;
  const probe = createSocket().listen(0, host);
  return once(probe, 'listening')
    .then(
      () => host,
      () => '0.0.0.0',
    )
    .finally(() => probe.close());
}

async function serve(flags: Flags): Promise<void> {
  keepHeapSmall();
  const log = createLog(flags);
  const signal = untilSignalled();
  const caches = new Caches(connect().client, log, signal);
  const host = await bindable(flags.host);

  signal.addEventListener('abort', () => setTimeout(() => process.exit(0), GRACE_MS).unref());

  const upstream = serviceUpstreamOf(flags, caches.client);
  const app = await createServer(caches, { ...flags, upstream });
  await app.listen({ host, port: flags.port });
  signal.addEventListener('abort', () => void app.close().finally(() => process.exit(0)));
  log.info({ port: (app.server.address() as AddressInfo).port }, 'listening');
  if (!flags.jenkins) return;
  const options = { namespace: flags.namespace, upstream, host, port: flags.updateCenterPort };
  log.info(await serveUpdateCenter(caches, options), 'update center listening');
}
