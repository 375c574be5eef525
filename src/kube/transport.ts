import type { RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeConfig } from '@kubernetes/client-node';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';

const DEADLINE_MS = 30_000;
const CREDENTIALS_MS = 60_000;
const MAX_THROTTLES = 5;

/** The API server's refusal. `status` is the HTTP status. */
export class KubeError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  /** Replaces the default deadline. */
  signal?: AbortSignal;
  /** The longest silence within the reply. */
  bodyTimeout?: number;
  /** Runs before each attempt, and stops it by throwing. */
  fence?: () => void;
}

interface Session {
  dispatcher: Dispatcher;
  headers: Record<string, string>;
  identity: string;
}

/** Authenticated HTTP to one API server, over one pool of connections. */
export class Transport {
  readonly #config: KubeConfig;
  readonly #server: URL;
  #session?: Promise<Session>;
  #renewAt = 0;

  constructor(config: KubeConfig) {
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error('The kubeconfig names no cluster. Set KUBECONFIG, or choose a context.');
    this.#config = config;
    this.#server = new URL(cluster.server);
  }

  /** Resolves to the body of a successful reply. Only a request that was throttled, and so not run, is sent again. */
  async send({ path, query = {}, body, fence, ...call }: Call): Promise<Dispatcher.ResponseData['body']> {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
    for (let attempt = 1; ; attempt++) {
      const { dispatcher, headers } = await this.#currentSession();
      fence?.();
      const reply = await dispatcher.request({
        headersTimeout: DEADLINE_MS,
        bodyTimeout: DEADLINE_MS,
        ...call,
        origin: this.#server.origin,
        path: `${this.#server.pathname.replace(/\/$/, '')}${path}?${search}`,
        headers: { 'user-agent': 'instar', 'content-type': 'application/json', ...headers, ...call.headers },
        body: body === undefined ? undefined : JSON.stringify(body),
      });
      if (reply.statusCode < 300) return reply.body;
      const error = new KubeError(reply.statusCode, explain(await reply.body.text()));
      if (reply.statusCode === 401 && !call.headers?.authorization) this.#renewAt = 0;
      const seconds = Number(reply.headers['retry-after']);
      // An eviction's 429 is a disruption budget's answer, which its caller must see.
      if (reply.statusCode !== 429 || !seconds || attempt === MAX_THROTTLES || path.endsWith('/eviction')) throw error;
      await sleep(Math.min(seconds, 30) * 1000, undefined, { signal: call.signal });
    }
  }

  async close(): Promise<void> {
    await (await this.#session?.catch(() => undefined))?.dispatcher.destroy();
  }

  /** Tokens rotate and exec plugins issue new certificates, so the kubeconfig is asked again every minute. */
  #currentSession(): Promise<Session> {
    if (!this.#session || performance.now() >= this.#renewAt) {
      this.#renewAt = performance.now() + CREDENTIALS_MS;
      this.#session = this.#open(this.#session).catch((error) => {
        this.#renewAt = 0;
        throw error;
      });
    }
    return this.#session;
  }

  async #open(earlier?: Promise<Session>): Promise<Session> {
    const previous = await earlier?.catch(() => undefined);
    const options: RequestOptions = {};
    await this.#config.applyToHTTPSOptions(options);
    const headers = Object.fromEntries(
      Object.entries(options.headers ?? {}).map(([k, v]) => [k.toLowerCase(), `${v}`]),
    );
    const { ca, cert, key, servername, rejectUnauthorized = true } = options;
    const identity = `${ca}${cert}`;
    if (previous?.identity === identity) return { ...previous, headers };
    void previous?.dispatcher.close();
    const tls = { ca, cert, key, servername, rejectUnauthorized, allowH2: false };
    const proxy = this.#config.getCurrentCluster()?.proxyUrl;
    const dispatcher = proxy
      ? new ProxyAgent({ uri: proxy, requestTls: tls })
      : new Pool(this.#server.origin, { connect: tls, keepAliveTimeout: 30_000 });
    return { dispatcher, headers, identity };
  }
}

function explain(body: string): string {
  try {
    return JSON.parse(body).message ?? body;
  } catch {
    return body.slice(0, 200).trim();
  }
}
