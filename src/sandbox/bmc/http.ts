import type { IncomingMessage, RequestListener, Server } from 'node:http';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Json } from './tree.ts';

export interface Answer {
  status: number;
  body?: Json;
  headers?: Record<string, string>;
}

/** A Redfish error body. iLO sends no text. */
export const failure = (status: number, MessageId: string, Message?: string, ...MessageArgs: string[]): Answer => ({
  status,
  body: {
    error: {
      code: 'Base.1.8.GeneralError',
      message: 'See ExtendedInfo.',
      '@Message.ExtendedInfo': [{ MessageId, Message, MessageArgs }],
    },
  },
});

export const basicCredentials = (request: IncomingMessage): string | undefined =>
  request.headers.authorization?.startsWith('Basic ')
    ? Buffer.from(request.headers.authorization.slice(6), 'base64').toString()
    : undefined;

export interface Listening {
  url: string;
  port: number;
  stop(): Promise<void>;
}

export async function listen(handle: RequestListener, tls?: { key: string; cert: string }): Promise<Listening> {
  const server: Server = tls ? createTlsServer(tls, handle) : createServer(handle);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address() as AddressInfo;
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    port,
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
