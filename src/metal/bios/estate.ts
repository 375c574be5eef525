import { type Node, nodes } from '../../kube/builtin.ts';
import type { Cache, Listener } from '../../kube/cache.ts';
import type { Caches } from '../../kube/caches.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { type BiosVersion, biosVersions, setOf } from '../kinds/bios-version.ts';
import { biosVersionSets } from '../kinds/bios-version-set.ts';
import { type Server, serverClaims, servers } from '../kinds/inventory.ts';
import { HOLDER_ANNOTATION } from '../kinds/marks.ts';
import { uuidSpellings } from '../redfish/machine.ts';
import type { Installed } from './installed.ts';

export const holderOf = (object: KubeObject | undefined) => object?.metadata.annotations?.[HOLDER_ANNOTATION];

export const readyOf = (node: Node) => node.status?.conditions?.find(({ type }) => type === 'Ready');

/** metal-operator's Servers list every disk and network card. */
function trimServer({ metadata, spec, status = {} }: Server): Server {
  const { systemUUID, systemURI, bmcRef, bmc, serverClaimRef } = spec ?? {};
  const { state, manufacturer, model, biosVersion, powerState } = status;
  return {
    metadata,
    spec: { systemUUID, systemURI, bmcRef, bmc, serverClaimRef },
    status: { state, manufacturer, model, biosVersion, powerState },
  };
}

/** The conditions of the steps are most of a finished BIOSVersion, and nothing reads them again. */
function trimVersion({ metadata, spec, status }: BiosVersion): BiosVersion {
  if (status?.state !== 'Completed') return { metadata, spec, status };
  return {
    metadata,
    spec,
    status: { ...status, conditions: status.conditions?.filter(({ type }) => type === 'Ready') },
  };
}

function trimNode(node: Node): Node {
  const { labels, annotations, ...metadata } = node.metadata;
  const { systemUUID, bootID } = node.status?.nodeInfo ?? {};
  const holder = holderOf(node);
  const ready = readyOf(node);
  return {
    metadata: { ...metadata, annotations: holder ? { [HOLDER_ANNOTATION]: holder } : undefined },
    spec: { unschedulable: node.spec?.unschedulable },
    status: { nodeInfo: { systemUUID, bootID }, conditions: ready && [ready] },
  } as Node;
}

export type Estate = ReturnType<typeof watchEstate>;

/** The cached objects that BIOS rollouts read, and the look-ups between them. */
export function watchEstate(caches: Caches, installed: Record<'versions' | 'servers' | 'claims', Installed>) {
  const sets = caches.watch(biosVersionSets);
  const versions = caches.watch(biosVersions, { project: trimVersion });
  const inventory = caches.watch(servers, { project: trimServer });
  const cluster = caches.watch(nodes, { project: trimNode });
  const nodesWithUuid = cluster.index((node) => [node.status?.nodeInfo?.systemUUID?.toLowerCase() || undefined]);

  // ServerClaims exist only beside metal-operator, which may be installed later.
  let claims: { cache: Cache<KubeObject>; heldBy(name: string): KubeObject[] } | undefined;
  const claimListeners: Listener<KubeObject>[] = [];
  installed.claims.cache.onChange((_, { next }) => {
    if (claims || !next) return;
    const cache = caches.watch(serverClaims, { metadataOnly: true });
    claims = { cache, heldBy: cache.index((claim) => [holderOf(claim)]) };
    cache.onChange((claim, change) => {
      for (const listener of claimListeners) listener(claim, change);
    });
  });

  return {
    installed,
    sets,
    versions,
    servers: inventory,
    nodes: cluster,
    childrenOf: versions.index((version) => [setOf(version)]),
    versionsOf: versions.index((version) => [version.spec.serverRef?.name]),
    serversHeldBy: inventory.index((server) => [holderOf(server)]),
    nodesHeldBy: cluster.index((node) => [holderOf(node)]),
    claimsHeldBy: (name: string) => claims?.heldBy(name) ?? [],
    onClaimChange: (listener: Listener<KubeObject>) => void claimListeners.push(listener),
    claimOf: (server: Server | undefined) =>
      server?.spec.serverClaimRef && claims?.cache.get(server.spec.serverClaimRef),
    nodeOf: (server: Server | undefined): Node | undefined =>
      server?.spec.systemUUID ? uuidSpellings(server.spec.systemUUID).flatMap(nodesWithUuid)[0] : undefined,
  };
}
