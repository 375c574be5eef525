import { type BiosVersion, setOf } from '../../kinds/bios-version.ts';
import type { BiosDeps } from '../deps.ts';
import type { Observed } from './decide.ts';

/** What the caches say about a BIOSVersion. */
export function observe({ runtime, caches, claims }: BiosDeps, version: BiosVersion): Observed {
  const server = caches.servers.get(version.spec.serverRef.name);
  return {
    version,
    server,
    approver: caches.approverOf(server),
    set: caches.sets.get(setOf(version) ?? ''),
    siblings: caches.versionsOf(version.spec.serverRef.name),
    nodes: caches.nodesOf(server).map(({ metadata }) => metadata.name),
    claimCameLate: server && claims.late.has(server, version.metadata.name),
    parks: caches.crds.servers.foreign,
    now: runtime.now(),
  };
}
