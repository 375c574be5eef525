import { X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { parseJson } from './content.ts';
import { apiHost } from './reference.ts';

export type Credentials =
  | { username: string; password: string }
  /** An OAuth refresh token, as `az acr login` leaves. */
  | { identityToken: string };

const optionalText = z.string().nullish();
const dockerConfig = z.object({
  auths: z
    .record(
      z.string(),
      z.object({ auth: optionalText, username: optionalText, password: optionalText, identitytoken: optionalText }),
    )
    .nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
  credsStore: optionalText,
});

export interface DockerLogin {
  credentials?: Credentials;
  /** `docker-credential-<name>` holds the login, under this server name. */
  store?: { name: string; server: string };
}

/** What Docker's config file says about a registry. Its keys may be hosts or URLs. */
export function dockerLogin(config: Buffer | string, host: string, what: string): DockerLogin {
  const { auths, credHelpers, credsStore } = parseJson(dockerConfig, config, what);
  const matches = ([key]: [string, unknown]) =>
    apiHost(key.toLowerCase().replace(/^https?:\/\/|\/.*$/g, '')) === apiHost(host);
  const [server = host, entry = {}] = Object.entries(auths ?? {}).find(matches) ?? [];
  const name = Object.entries(credHelpers ?? {}).find(matches)?.[1] ?? credsStore;
  const store = name ? { name, server } : undefined;

  if (entry.identitytoken) return { store, credentials: { identityToken: entry.identitytoken } };
  if (entry.auth) {
    const [, username, password] = /^([^:]*):(.*?)\r?\n?$/s.exec(Buffer.from(entry.auth, 'base64').toString()) ?? [];
    if (username === undefined || password === undefined) {
      throw new Error(`In ${what}, "auth" for ${host} is not user:password in base64. Log in again.`);
    }
    return { store, credentials: { username, password } };
  }
  const { username, password } = entry;
  return { store, credentials: username && password ? { username, password } : undefined };
}

/** Node ignores a CA that it cannot read, which would later look like an untrusted registry. */
export function certificatesIn(text: string, what: string): string {
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [text];
  try {
    return blocks.map((block) => new X509Certificate(block).toString()).join('');
  } catch {
    throw new Error(`${what} is not a PEM certificate. Convert it with "openssl x509 -inform der".`);
  }
}
