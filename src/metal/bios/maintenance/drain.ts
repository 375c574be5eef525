import { type Node, type Pod, pods } from '../../../kube/builtin.ts';
import { type Client, unless } from '../../../kube/client.ts';
import { pathOf } from '../../../kube/objects.ts';

/** The pods that a drain removes: not those that belong to the Node itself, nor those that have ended. */
export async function podsToDrain(client: Client, node: Node): Promise<Pod[]> {
  const query = { fieldSelector: `spec.nodeName=${node.metadata.name},status.phase!=Succeeded,status.phase!=Failed` };
  const { items } = await client.request<{ items: Pod[] }>({ method: 'GET', path: pathOf(pods), query });
  return items.filter(
    ({ metadata }) =>
      !metadata.annotations?.['kubernetes.io/config.mirror'] &&
      !metadata.ownerReferences?.some(({ kind, controller }) => controller && kind === 'DaemonSet'),
  );
}

/** A PodDisruptionBudget refuses with 429, and overlapping ones with 500. Such a pod stays for the next try. */
export async function evict(client: Client, { metadata }: Pod): Promise<void> {
  if (metadata.deletionTimestamp) return;
  const { name, namespace, uid } = metadata;
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  await client
    .request({ method: 'POST', path: `${pathOf(pods, metadata)}/eviction`, body })
    .catch(unless(403, 404, 409, 429, 500));
}
