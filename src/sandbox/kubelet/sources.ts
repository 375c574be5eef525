import { configMaps, secrets } from '../../kube/builtin.ts';
import type { Client } from '../../kube/client.ts';

export interface Source {
  kind: 'configmap' | 'secret';
  name?: string;
  optional?: boolean;
}

/** The pod cannot start yet, for a reason that its status shows. */
export class NotYet extends Error {}

export async function readSource(client: Client, namespace: string | undefined, source: Source) {
  const { kind, name = '', optional } = source;
  const object = await (kind === 'secret'
    ? client.get(secrets, { namespace, name })
    : client.get(configMaps, { namespace, name }));
  if (!object && !optional) throw new NotYet(`${kind} "${name}" not found`);
  const decode = (value: string) => (kind === 'secret' ? Buffer.from(value, 'base64').toString() : value);
  return new Map(Object.entries(object?.data ?? {}).map(([key, value]) => [key, decode(value)]));
}
