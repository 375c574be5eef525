import type { Candidate } from '../../jenkins/kinds/candidate.ts';
import { compareVersions } from '../../jenkins/plugins/version.ts';
import { type KubeObject, keyOf } from '../../kube/objects.ts';

export const byName = (a: KubeObject, b: KubeObject): number => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1);

export const newestFirst = (a: KubeObject, b: KubeObject): number =>
  b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp) || byName(b, a);

export const newestCoreFirst = (a: Candidate, b: Candidate): number =>
  compareVersions(b.spec.resolveVersion, a.spec.resolveVersion) || byName(a, b);
