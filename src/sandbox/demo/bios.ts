import { biosVersionSets } from '../../metal/kinds/bios-version-set.ts';
import { addBiosRollout } from '../example-fleet.ts';
import type { Narrator } from './narrator.ts';

export async function tellBios(narrator: Narrator): Promise<void> {
  narrator.step('A BIOSVersionSet flashes six servers of three makes: a canary first, then one per rack at a time.');
  const { servers, peak } = await addBiosRollout(narrator.sandbox, 'Available');
  await narrator.sees(
    biosVersionSets,
    { name: 'bios' },
    ({ status }) => status?.completedBIOSVersion === servers.length,
  );
  await narrator.kubectl('get biosversions');
  narrator.say(`The BMCs counted flashes: ${servers.map(({ host }) => host.flashes).join(', ')}.`);
  narrator.say(`Most servers down at once: ${peak.total}, and ${peak.perRack} in one rack.`);
}
