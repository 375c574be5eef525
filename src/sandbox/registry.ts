import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Daemon } from './process.ts';
import { type RegistryBehaviour, registryFront, relay } from './registry-front.ts';
import { tool } from './tools.ts';

/** A real registry (`crane registry serve`) on loopback, behind a front that adds logins, TLS, paging and faults. */
export async function startRegistry(dir: string, tls?: { key: string; cert: string }) {
  const disk = join(dir, 'registry');
  await mkdir(disk, { recursive: true });
  const args = ['registry', 'serve', '--address', '127.0.0.1:0', '--disk', disk];
  const crane = new Daemon(await tool('crane'), args, { logFile: `${disk}.log` });
  const cranePort = Number(await crane.until(() => /serving on port (\d+)/.exec(crane.output())?.[1]));

  const servers: Server[] = [];
  const requests: { to: 'registry' | 'storage'; method?: string; url?: string; authorization?: string }[] = [];
  async function listen(to: 'registry' | 'storage', secure: boolean) {
    const server = secure && tls ? createTlsServer(tls) : createServer();
    server.on('request', ({ method, url, headers }: IncomingMessage) => {
      requests.push({ to, method, url, authorization: headers.authorization });
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { server, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
  }

  const behaviour: RegistryBehaviour = {};
  const tokens = new Map<string, string>();
  const storage = await listen('storage', false);
  storage.server.on('request', (request, response) => relay(cranePort, request, response));
  const front = { behaviour, tokens, cranePort, storageUrl: `http://${storage.host}` };
  const plain = await listen('registry', false);
  plain.server.on('request', registryFront({ ...front, scheme: 'http' }));
  const secure = tls && (await listen('registry', true));
  secure?.server.on('request', registryFront({ ...front, scheme: 'https' }));

  return {
    host: plain.host,
    /** The same registry over TLS, if a certificate was given. */
    tlsHost: secure?.host,
    behaviour,
    tokens,
    requests,
    /** Where a blob lies on disk. All repositories share it. */
    blobFile: (sha256: string): string => join(disk, 'sha256', sha256),
    async stop(): Promise<void> {
      for (const server of servers) server.close().closeAllConnections();
      await crane.stop();
    },
  };
}
