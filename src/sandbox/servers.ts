import type { Client } from '../kube/client.ts';
import { writeAll } from '../kube/lanes.ts';
import { bmcSecrets, servers } from '../metal/kinds/inventory.ts';
import { type Bmc, type BmcOptions, startBmc } from './bmc/bmc.ts';
import type { Host } from './bmc/host.ts';
import { startImageServer } from './bmc/images.ts';
import type { Make } from './bmc/tree.ts';

export const RACK_LABEL = 'topology.kubernetes.io/rack';

export interface FleetOptions {
  /** Servers are called `<name>-<number>`, and have the label `fleet: <name>`. */
  name: string;
  /** How many BMCs. Each System that has a UUID becomes a Server. */
  count?: number;
  racks?: number;
  /** Racks are called `<rackPrefix>-<number>`. Fleets that share a rack share its `spread`. */
  rackPrefix?: string;
  /** Taken in turn. */
  makes?: Make[];
  /** The Servers' state. They need no approval while it is Available, the default. */
  state?: string;
  labels?: Record<string, string>;
  bmc?: BmcOptions;
}

export type ServerFleet = Awaited<ReturnType<typeof startServers>>;

/** Servers in the cluster, a BMC stand-in behind each, and an image server. They stop with the sandbox. */
export async function startServers(
  sandbox: { client: Client; defer(step: () => unknown): void },
  options: FleetOptions,
) {
  const { client } = sandbox;
  const { name, count = 1, racks = 1, rackPrefix = 'rack', makes = [], state = 'Available' } = options;
  const images = await startImageServer();
  const bmcs: Bmc[] = [];
  const stop = () => Promise.all([images, ...bmcs].map((each) => each.stop()));
  sandbox.defer(stop);

  /** The most hosts that were out of service at once, as the BMCs saw it. */
  const peak = { total: 0, perRack: 0 };
  const down = new Map<Host, string>();
  const watch = (bmc: Bmc, rack: string) => {
    for (const host of bmc.hosts) host.down ? down.set(host, rack) : down.delete(host);
    peak.total = Math.max(peak.total, down.size);
    peak.perRack = Math.max(peak.perRack, [...down.values()].filter((each) => each === rack).length);
  };

  const members: { name: string; rack: string; bmc: Bmc; host: Host }[] = [];
  const digits = String(count * (options.bmc?.systems ?? 1)).length;
  for (let index = 0; index < count; index++) {
    const rack = `${rackPrefix}-${1 + Math.floor((index * racks) / count)}`;
    const make = makes[index % makes.length];
    const bmc: Bmc = await startBmc({ make, ...options.bmc, changed: () => watch(bmc, rack) });
    bmc.sessions.password = bmcs[0]?.sessions.password ?? bmc.sessions.password;
    bmcs.push(bmc);
    for (const host of bmc.hosts.filter(({ uuid }) => uuid)) {
      members.push({ name: `${name}-${String(members.length + 1).padStart(digits, '0')}`, rack, bmc, host });
    }
  }

  const { username = '', password = '' } = bmcs[0]?.sessions ?? {};
  await client.create(bmcSecrets, { metadata: { name }, stringData: { username, password } });
  const [error] = await writeAll(
    members.map(({ name: server, rack, bmc, host }) => async () => {
      const protocol = { name: 'Redfish', port: bmc.port, scheme: options.bmc?.tls ? 'https' : 'http' };
      await client.create(servers, {
        metadata: { name: server, labels: { fleet: name, [RACK_LABEL]: rack, ...options.labels } },
        spec: { systemUUID: host.uuid, bmc: { address: '127.0.0.1', protocol, bmcSecretRef: { name } } },
      });
      if (state) await client.patch(servers, { name: server }, { status: { state } }, { subresource: 'status' });
    }),
  );
  if (error) throw error;

  return {
    servers: members,
    bmcs,
    images,
    peak,
    stop,
    /** A set's `serverSelector` for the whole fleet. */
    selector: { matchLabels: { fleet: name } },
    /** Publishes an image, and returns the template that installs it. */
    template: (version: string) => ({ version, image: { URI: images.publish(version).URI } }),
  };
}
