import { createHash } from 'node:crypto';
import type { V1SubjectAccessReview, V1TokenReview, V1UserInfo } from '@kubernetes/client-node';
import type { Client } from '../../kube/client.ts';
import { attributesOf, type Caller } from './caller.ts';
import { Memo } from './memo.ts';

const YES_MS = 10_000;
/** Longer, because a tenant's list draws a no for every other namespace. */
const NO_MS = 30_000;
const WRITE_DEADLINE_MS = 120_000;
const MAX_FAMILIAR = 10_000;

const fingerprint = (text: string): string => createHash('sha256').update(text).digest('base64');

/** Asks the API server whose a token is and what its owner may do, and remembers the answers briefly. */
export class Reviews {
  readonly #client: Client;
  readonly #users = new Memo<V1UserInfo | undefined>(() => YES_MS);
  readonly #decisions = new Memo<boolean>((allowed) => (allowed ? YES_MS : NO_MS));
  readonly #familiar = new Set<string>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Whether the token was good when it was last reviewed. */
  isFamiliar(token: string): boolean {
    return this.#familiar.has(fingerprint(token));
  }

  async callerOf(token: string): Promise<Caller | undefined> {
    const key = fingerprint(token);
    const user = await this.#users.get(key, () => this.#identify(token));
    this.#familiar.delete(key);
    if (!user?.username) return undefined;
    const [oldest = ''] = this.#familiar.add(key);
    if (this.#familiar.size > MAX_FAMILIAR) this.#familiar.delete(oldest);

    const deadline = performance.now() + WRITE_DEADLINE_MS;
    const fence = () => {
      if (performance.now() > deadline) throw new Error('The request took too long.');
    };
    return {
      username: user.username,
      client: this.#client.with({ token, fence }),
      may: (...question) => {
        const attributes = attributesOf(...question);
        return this.#decisions.get(key + Object.values(attributes).join('/'), () => this.#decide(user, attributes));
      },
    };
  }

  async #identify(token: string): Promise<V1UserInfo | undefined> {
    const { status } = await this.#post<V1TokenReview>('authentication.k8s.io/v1/tokenreviews', { token });
    return status?.authenticated ? status.user : undefined;
  }

  async #decide({ username: user, ...rest }: V1UserInfo, resourceAttributes: object): Promise<boolean> {
    const spec = { user, ...rest, resourceAttributes };
    const { status } = await this.#post<V1SubjectAccessReview>('authorization.k8s.io/v1/subjectaccessreviews', spec);
    return status?.allowed === true;
  }

  /** A refusal here is of the sidecar's own credentials, and must not pass for the caller's. */
  #post<T>(path: string, spec: object): Promise<T> {
    return this.#client.request<T>({ method: 'POST', path: `/apis/${path}`, body: { spec } }).catch((error) => {
      throw new Error(`A review by the API server failed: ${error.message}`);
    });
  }
}
