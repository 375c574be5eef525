import type { Node } from '../../kube/builtin.ts';
import { conditionOf } from '../../kube/conditions.ts';
import { keyOf, same } from '../../kube/objects.ts';
import type { Queue } from '../../kube/queue.ts';
import { AMBIGUOUS_NODE, type BiosVersion, reasonOf } from '../kinds/bios-version.ts';
import { holderOf, requesterOf } from '../kinds/marks.ts';
import type { MetalCaches } from './caches.ts';
import { readyOf } from './health.ts';

/** Says which changes wake which BIOSVersion. */
export function wireTriggers(caches: MetalCaches, queues: Record<'versions' | 'maintenances', Queue>): void {
  const wake = ({ metadata, status }: BiosVersion) =>
    (status?.attempt ? queues.maintenances : queues.versions).add(metadata.name);
  const wakeHolder = (name: string | undefined) => {
    const version = caches.versions.get(name ?? '');
    if (version) wake(version);
    else if (name) queues.versions.add(name);
  };

  caches.sets.onChange((set, { next, previous }) => {
    const { name } = set.metadata;
    const seenByChildren = (each: typeof next) =>
      each && [
        each.metadata.uid,
        each.status?.observedGeneration,
        each.metadata.deletionTimestamp,
        conditionOf(each, 'Stalled')?.reason,
      ];
    if (!same(seenByChildren(next), seenByChildren(previous))) for (const child of caches.childrenOf(name)) wake(child);
  });

  caches.versions.onChange((version, { next, previous }) => {
    const { name, generation, deletionTimestamp } = version.metadata;
    const [attempt, earlier] = [next?.status?.attempt, previous?.status?.attempt];
    const edited =
      generation !== previous?.metadata.generation || deletionTimestamp !== previous?.metadata.deletionTimestamp;
    if (!attempt) queues.versions.add(name);
    // A maintenance paces itself: its own progress must not bring it back to the BMC at once.
    if (attempt ? !earlier || edited : earlier) queues.maintenances.add(name);
    if (next && previous && !edited) return;
    for (const sibling of caches.versionsOf(version.spec.serverRef.name)) if (sibling.status?.drifted) wake(sibling);
  });

  const serversClaimedBy = caches.servers.index(({ spec }) => [spec.serverClaimRef && keyOf(spec.serverClaimRef)]);
  caches.servers.onChange((server) => {
    for (const version of caches.versionsOf(server.metadata.name)) wake(version);
    wakeHolder(holderOf(server));
    wakeHolder(requesterOf(server));
  });

  caches.crds.servers.onChangeOfOwner(() => caches.versions.list().forEach(wake));

  caches.onServerClaimChange((serverClaim) => {
    for (const server of serversClaimedBy(keyOf(serverClaim.metadata))) {
      for (const version of caches.versionsOf(server.metadata.name)) wake(version);
    }
    wakeHolder(requesterOf(serverClaim) ?? holderOf(serverClaim));
  });

  const health = (node: Node) => [readyOf(node)?.status, node.status?.nodeInfo?.bootID, node.spec?.unschedulable];
  caches.nodes.onChangeOf(health, (node) => wakeHolder(holderOf(node)));

  const waitingFor = caches.versions.index((version) => [
    reasonOf(version) === AMBIGUOUS_NODE ? AMBIGUOUS_NODE : undefined,
  ]);
  caches.nodes.onChangeOf(
    (node) => node.status?.nodeInfo?.systemUUID,
    () => waitingFor(AMBIGUOUS_NODE).forEach(wake),
  );
}
