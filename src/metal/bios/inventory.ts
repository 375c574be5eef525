import { RedfishError } from '../redfish/errors.ts';
import { readHost } from '../redfish/machine.ts';
import { turnsAtBmcs } from './checks.ts';
import { nextLook } from './deadlines.ts';
import type { BiosDeps } from './deps.ts';
import { recordHost } from './inspect.ts';

/** Enough for silent BMCs, which keep theirs until they time out, to delay no other. */
const WORKERS = 1000;

/** Reads the model and the version of each Server that nothing has told of, so that they are known before any set. */
export function startInventory({ runtime, caches, bmcs, deadlines }: BiosDeps): void {
  const unknown = (name: string) => {
    const server = caches.servers.get(name);
    const othersAsk = caches.crds.servers.foreign || caches.versionsOf(name).length > 0;
    return othersAsk || server?.status?.biosVersion ? undefined : server;
  };
  const read = async (name: string): Promise<Date | undefined> => {
    const server = unknown(name);
    if (!server) return;
    const host = await bmcs.ask(server, readHost);
    if (!(host instanceof RedfishError)) {
      if (unknown(name)) await recordHost(runtime.client, caches, name, host);
    } else if (host.passing || host.reason === 'CredentialsRejected') {
      return nextLook(server.metadata.creationTimestamp, deadlines.outage, runtime.now(), host.retryAfterMs);
    }
  };
  const turns = turnsAtBmcs();
  const queue = runtime.queue('bios-inventory', (name) => turns.run('', () => read(name)), WORKERS);
  caches.servers.onChangeOf(
    ({ spec, status }) => [spec, status?.biosVersion],
    ({ metadata }) => queue.add(metadata.name),
  );
  caches.crds.servers.onChangeOfOwner(() => {
    for (const { metadata } of caches.servers.list()) queue.add(metadata.name);
  });
}
