import type { Caches } from '../../kube/caches.ts';
import { UPDATE_CENTER_NAME, updateCenters } from '../kinds/update-center.ts';
import { type ServerOptions, startUpdateCenterServer } from './server.ts';

/** The sidecar's second port. It reads the UpdateCenter and its Secret, and writes nothing to Kubernetes. */
export async function serveUpdateCenter(
  caches: Caches,
  options: Pick<ServerOptions, 'namespace' | 'upstream' | 'host' | 'port'>,
): Promise<{ port: number }> {
  const { client, log, signal } = caches;
  const centers = caches.watch(updateCenters);
  await centers.synced;
  return startUpdateCenterServer({
    ...options,
    client,
    log,
    signal,
    updateCenter: () => centers.get(UPDATE_CENTER_NAME),
  });
}
