import { type Access, fromKubeconfig } from './access.ts';
import { Client } from './client.ts';
import { Transport } from './transport.ts';

export interface Connection {
  /** Without it: KUBECONFIG, then the home folder's, then the pod's service account. */
  kubeconfig?: string;
  context?: string;
}

/** A client, and the namespace of the kubeconfig's context. */
export function connect({ kubeconfig, context }: Connection = {}): { client: Client; namespace: string } {
  const access = fromKubeconfig(kubeconfig, context);
  return { client: clientFor(access), namespace: access.namespace ?? 'default' };
}

export const clientFor = (access: Access): Client => new Client(new Transport(access));
