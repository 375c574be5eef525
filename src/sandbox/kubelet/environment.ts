import type { Client } from '../../kube/client.ts';
import type { ContainerSpec } from './node.ts';
import { NotYet, readSource, type Source } from './sources.ts';

export async function environmentOf(
  client: Client,
  namespace: string | undefined,
  container: ContainerSpec,
): Promise<Record<string, string>> {
  const env = new Map<string, string>();
  for (const { prefix = '', secretRef, configMapRef } of container.envFrom ?? []) {
    const source: Source = { kind: secretRef ? 'secret' : 'configmap', ...(secretRef ?? configMapRef) };
    for (const [key, value] of await readSource(client, namespace, source)) env.set(prefix + key, value);
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const ref = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
    if (!ref) {
      env.set(name, expand(value, env));
      continue;
    }
    const data = await readSource(client, namespace, {
      kind: valueFrom?.secretKeyRef ? 'secret' : 'configmap',
      ...ref,
    });
    const found = data.get(ref.key);
    if (found !== undefined) env.set(name, found);
    else if (!ref.optional) throw new NotYet(`couldn't find key ${ref.key} in ${namespace}/${ref.name}`);
  }
  return Object.fromEntries(env);
}

/** `$(NAME)` is an earlier variable, if there is one of that name, and `$$` is one `$`. */
function expand(value: string, env: Map<string, string>): string {
  return value.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (env.get(name) ?? whole),
  );
}
