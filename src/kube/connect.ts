import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { Client } from './client.ts';
import { Transport } from './transport.ts';

export interface Connection {
  /** Without it: KUBECONFIG, then the home folder's, then the pod's service account. */
  kubeconfig?: string;
  context?: string;
}

/** A client, and the namespace of the kubeconfig's context. */
export function connect({ kubeconfig, context }: Connection = {}): { client: Client; namespace: string } {
  const config = new KubeConfig();
  if (kubeconfig) config.loadFromFile(kubeconfig);
  else config.loadFromDefault();
  // With nothing to load, the library invents a cluster on localhost:8080.
  if (config.getCurrentContext() === 'loaded-context') throw new Error('No kubeconfig was found. Set KUBECONFIG.');
  if (context && !config.getContextObject(context)) throw new Error(`The kubeconfig has no context "${context}".`);
  if (context) config.setCurrentContext(context);
  const namespace = config.getContextObject(config.getCurrentContext())?.namespace ?? 'default';
  return { client: new Client(new Transport(config)), namespace };
}
