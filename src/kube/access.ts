import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { createRequire } from 'node:module';
import { isIPv6 } from 'node:net';
import type * as Library from '@kubernetes/client-node';
import { parse } from 'yaml';
import { z } from 'zod';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The way in to one API server. */
export interface Access {
  server: string;
  proxy?: string;
  namespace?: string;
  /** Asked again now and then, since tokens rotate. */
  credentials(): Promise<Pick<RequestOptions, 'headers' | 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>>;
}

const withToken = (token: string, caFile: string) => ({
  headers: { authorization: `Bearer ${token.trim()}` },
  ca: readFileSync(caFile),
});

export function fromServiceAccount(host: string, port = '443'): Access {
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: readFileSync(`${ACCOUNT}/namespace`, 'utf8'),
    credentials: async () => withToken(readFileSync(`${ACCOUNT}/token`, 'utf8'), `${ACCOUNT}/ca.crt`),
  };
}

const one = <T extends z.ZodRawShape>(shape: T) => z.tuple([z.object(shape)]);
const plainKubeconfig = z.object({
  clusters: one({
    cluster: z.strictObject({ server: z.string(), 'certificate-authority': z.string().startsWith('/') }),
  }),
  users: one({ user: z.strictObject({ token: z.string() }) }),
  contexts: one({ context: z.object({ namespace: z.string().optional() }) }),
});

/** A kubeconfig that says no more than a service account does: one server, one authority, one token. */
export function fromPlainKubeconfig(file: string): Access | undefined {
  const read = () => plainKubeconfig.parse(parse(readFileSync(file, 'utf8'), { logLevel: 'error' }));
  try {
    const { clusters, contexts } = read();
    const { server, 'certificate-authority': caFile } = clusters[0].cluster;
    const credentials = async () => withToken(read().users[0].user.token, caFile);
    return { server, namespace: contexts[0].context.namespace, credentials };
  } catch {
    return undefined;
  }
}

/** Any kubeconfig, exec plugins included. The library takes 60 MB to load, which the two above spare the operator. */
export function fromKubeconfig(file?: string, context?: string): Access {
  const { KubeConfig }: typeof Library = createRequire(import.meta.url)('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  if (file && !existsSync(file)) throw new Error(`The kubeconfig ${file} does not exist.`);
  if (file) config.loadFromFile(file);
  else config.loadFromDefault();
  // With nothing to load, the library invents a cluster on localhost:8080.
  if (config.getCurrentContext() === 'loaded-context') throw new Error('No kubeconfig was found. Set KUBECONFIG.');
  if (context && !config.getContextObject(context)) throw new Error(`The kubeconfig has no context "${context}".`);
  if (context) config.setCurrentContext(context);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error('The kubeconfig names no cluster. Set KUBECONFIG, or choose a context.');
  return {
    server: cluster.server,
    proxy: cluster.proxyUrl,
    namespace: config.getContextObject(config.getCurrentContext())?.namespace,
    async credentials() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      return options;
    },
  };
}
