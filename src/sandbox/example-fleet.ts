import { readFileSync } from 'node:fs';
import { biosVersionSets } from '../metal/kinds/bios-version-set.ts';
import type { Sandbox } from './sandbox.ts';
import { RACK_LABEL, type ServerFleet, startServers } from './servers.ts';

/** Applies files from examples/. */
export function applyExamples(sandbox: Sandbox, ...names: string[]): Promise<string> {
  return sandbox.apply(
    ...names.map((name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), 'utf8')),
  );
}

/** A profile, three controllers in two waves, and the manual policy. */
export function addControllers(sandbox: Sandbox): Promise<string> {
  return applyExamples(sandbox, 'jenkins/profile.yaml', 'jenkins/defaults.yaml', 'jenkins/controllers.yaml');
}

/** Six servers of several makes in two racks, and a set that updates one per rack at a time. */
export async function addBiosRollout(sandbox: Sandbox, state: 'Available' | 'Reserved'): Promise<ServerFleet> {
  const makes = ['dell', 'hpe', 'lenovo'] as const;
  const fleet = await startServers(sandbox, { name: 'compute', count: 6, racks: 2, makes: [...makes], state });
  await sandbox.client.create(biosVersionSets, {
    metadata: { name: 'bios' },
    spec: {
      serverSelector: fleet.selector,
      biosVersionTemplate: fleet.template('2.0.0'),
      execution: { maxParallel: 2, spread: { topologyKey: RACK_LABEL, maxPerDomain: 1 } },
    },
  });
  return fleet;
}
