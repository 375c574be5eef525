import type { Logger } from 'pino';
import type { Pod } from '../../kube/builtin.ts';
import type { Client } from '../../kube/client.ts';
import type { Home } from '../jenkins/container.ts';
import type { JenkinsFleet } from '../jenkins/fleet.ts';
import type { Addresses } from './addresses.ts';

/** Read at each use, so a test may change them while the kubelet runs. */
export interface Settings {
  /** 'skip' takes the lock file at its word, and costs no disk and no process. */
  initContainers: 'run' | 'skip';
  /** From a ConfigMap's or Secret's change to the mount's. With Infinity, only a pod annotation refreshes it. */
  volumeLagMs: number;
  /** The first pause after a failure. It doubles, up to 32 times this. */
  backoffMs: number;
  /** How long a deleted pod stays Terminating. */
  terminationMs: number;
  /** The core inside images whose tag does not tell it. */
  images: Record<string, string>;
}

/** What the pods of one kubelet share. */
export interface Node {
  client: Client;
  log: Logger;
  dir: string;
  settings: Settings;
  fleet: JenkinsFleet;
  addresses: Addresses;
  /** By the UID of their claim. */
  homes: Map<string, Home>;
}

export type PodSpec = NonNullable<Pod['spec']>;
export type ContainerSpec = PodSpec['containers'][number];
