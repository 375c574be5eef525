import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Registry } from 'prom-client';

export interface HealthOptions {
  host?: string;
  port: number;
  metrics: () => Registry;
  ready: () => boolean;
}

/** Serves /healthz, /readyz and /metrics, and resolves to the port. */
export async function serveHealth({ host, port, metrics, ready }: HealthOptions): Promise<number> {
  const server = createServer(({ url }, response) => {
    if (url === '/healthz') response.end('ok\n');
    else if (url === '/readyz') response.writeHead(ready() ? 200 : 503).end(ready() ? 'ok\n' : 'not ready\n');
    else if (url !== '/metrics') response.writeHead(404).end();
    else {
      const registry = metrics();
      registry.metrics().then(
        (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
        () => response.writeHead(500).end(),
      );
    }
  });
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}
