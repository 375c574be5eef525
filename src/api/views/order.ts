import { type KubeObject, keyOf } from '../../kube/objects.ts';

export const byName = (a: KubeObject, b: KubeObject): number => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1);

export const newestFirst = (a: KubeObject, b: KubeObject): number =>
  b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp) || byName(b, a);
