import type { Readable } from 'node:stream';
import type { SecureContext } from 'node:tls';
import { Pool } from 'undici';
import { RedfishError, retryAfterMs } from './errors.ts';

export interface Address {
  origin: string;
  /** The certificate authorities to trust, in place of Node's. */
  trust?: SecureContext;
  insecureSkipVerify?: boolean;
  /** How long the BMC may stay silent. */
  timeoutMs?: number;
}

export interface Request {
  method: 'GET' | 'POST' | 'DELETE';
  link: string;
  headers?: Record<string, string>;
  body?: string | (() => Readable);
  /** BMCs may fetch or unpack a whole image before they answer. */
  slow?: boolean;
}

export interface Reply {
  status: number;
  body: unknown;
  location?: string;
  token?: string;
  retryAfterMs?: number;
}

const largestReply = 4 * 1024 * 1024;
const neverConnected = /^(ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const badCertificate = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;

/** Only a link's path counts. So credentials stay with the BMC, and one behind NAT, which misnames itself, works. */
export function pathOf(link: string): string {
  if (!URL.canParse(link, 'https://bmc')) throw new RedfishError('Unsupported', 'The BMC gave a link that is no URL.');
  const url = new URL(link, 'https://bmc');
  return url.pathname + url.search;
}

/** HTTP to one origin. */
export class Transport {
  readonly #pool: Pool;

  constructor(readonly address: Address) {
    this.#pool = new Pool(address.origin, {
      connections: 2,
      maxResponseSize: largestReply,
      connect: { secureContext: address.trust, rejectUnauthorized: !address.insecureSkipVerify },
    });
  }

  async send({ method, link, headers, body, slow }: Request): Promise<Reply> {
    const timeout = (this.address.timeoutMs ?? 30_000) * (slow ? 20 : 1);
    const path = pathOf(link);
    try {
      const response = await this.#pool.request({
        method,
        path,
        headers: { accept: 'application/json', 'odata-version': '4.0', ...headers },
        body: typeof body === 'function' ? body() : body,
        signal: AbortSignal.timeout(timeout),
        headersTimeout: timeout,
      });
      const header = (name: string) => [response.headers[name]].flat()[0];
      return {
        status: response.statusCode,
        body: parseJson(await response.body.text()),
        location: header('location'),
        token: header('x-auth-token'),
        retryAfterMs: retryAfterMs(header('retry-after')),
      };
    } catch (error) {
      throw error instanceof RedfishError ? error : this.#explain(error as NodeJS.ErrnoException, method);
    }
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  #explain(error: NodeJS.ErrnoException, method: string): RedfishError {
    const { origin } = this.address;
    const code = typeof error.code === 'string' ? error.code : error.name;
    if (badCertificate.test(code)) {
      return new RedfishError(
        'CertificateUntrusted',
        `The certificate of ${origin} is not trusted (${code}). Give its CA in the chart's bios.tls.ca, ` +
          'or opt out with bios.tls.insecureSkipVerify.',
      );
    }
    if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE' && method === 'GET') {
      return new RedfishError('Unsupported', `${origin} sent a reply of more than 4 MiB.`);
    }
    const harmless = method === 'GET' || neverConnected.test(code);
    return new RedfishError(harmless ? 'BMCUnreachable' : 'ReplyLost', `${origin} did not answer (${code}).`);
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
