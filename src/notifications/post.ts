import { unescape as unescapeUrl } from 'node:querystring';
import type { Fetch } from '../jenkins/upstream/http.ts';
import type { Message } from './formats.ts';

const TIMEOUT_MS = 10_000;

export interface Failure {
  /** Holds no part of the URL: for most receivers, the URL is the password. */
  reason: string;
  retry: boolean;
  retryAfterMs?: number;
}

/** An error's message may name the host, so only its code is told. */
function codeOf(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown error';
  if (error.cause instanceof Error) return codeOf(error.cause);
  return 'code' in error && typeof error.code === 'string' ? error.code : error.name;
}

/** One attempt, which answers with nothing if it succeeds. */
export async function post(fetch: Fetch, url: URL, message: Message): Promise<Failure | undefined> {
  const headers: Record<string, string> = { 'content-type': message.contentType };
  if (url.username || url.password) {
    headers.authorization = `Basic ${Buffer.from(unescapeUrl(`${url.username}:${url.password}`)).toString('base64')}`;
  }
  // A redirected POST becomes a GET, whose 200 would pass for a delivery.
  const request = {
    method: 'POST',
    redirect: 'manual',
    headers,
    body: message.body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  try {
    const response = await fetch(new URL(url.origin + url.pathname + url.search), request);
    await response.body?.cancel().catch(() => {});
    if (response.ok) return undefined;
    const { status } = response;
    return {
      reason: `The receiver answered ${status}. Check the URL and the format.`,
      retry: status >= 500 || status === 408 || status === 429,
      retryAfterMs: Number(response.headers.get('retry-after')) * 1000 || undefined,
    };
  } catch (error) {
    return { reason: `The receiver did not answer (${codeOf(error)}). Check the URL and the network.`, retry: true };
  }
}
