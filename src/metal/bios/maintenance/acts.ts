import { RedfishError } from '../../redfish/errors.ts';
import { requestFlash } from '../../redfish/flash.ts';
import { checkSize, measureImage } from '../../redfish/image.ts';
import { changePower, type Machine, type PowerChange } from '../../redfish/machine.ts';
import type { Context } from '../context.ts';
import { inspect } from '../inspect.ts';
import { upToDate } from '../version/status.ts';
import type { Journal } from './journal.ts';
import type { BmcView, Observed } from './moves.ts';

const isLost = (error: unknown) => !(error instanceof RedfishError) || error.reason === 'ReplyLost';

/** Checks all that can be checked before the server is disturbed. Its turn may have come days after the first check. */
export async function prepare(
  { bmcs }: Context,
  journal: Journal,
  machine: Machine,
  { node }: Observed,
): Promise<void> {
  const { version } = journal;
  const { host, update } = await inspect(bmcs, version, machine);
  if (!update) {
    const outcome = { ...upToDate(version.spec.version), state: 'Completed' as const };
    return journal.advance({ do: 'go', to: 'Return', note: outcome.message, set: { outcome } });
  }
  const { sha256 } = version.spec.image;
  const image = sha256 || update.delivery.by === 'push' ? await measureImage(update.image, sha256) : undefined;
  if (image) checkSize(image, update.delivery.maxBytes);
  const power = journal.status.earlierPower ?? (host.power === 'Off' || host.power === 'PoweringOff' ? 'Off' : 'On');
  const before = { version: host.version, power, bootID: node?.bootID, at: new Date().toISOString() } as const;
  journal.advance({
    do: 'go',
    to: 'Drain',
    note: `The BIOS is ${host.version}, and the BMC can update it.`,
    set: { before, image },
  });
}

/** The saved intent moves the maintenance past this step, so that no later process comes here again. */
export async function flash(
  { runtime, bmcs }: Context,
  journal: Journal,
  machine: Machine,
  bmc: BmcView,
): Promise<void> {
  const { spec } = journal.version;
  const { update } = await inspect(bmcs, journal.version, machine);
  if (!update) return;
  const unsent = journal.attempt;
  const request = { known: bmc.updates.map(({ key }) => key), lastReset: bmc.host.lastReset };
  journal.advance({
    do: 'go',
    to: 'Follow',
    note: update.delivery.by === 'push' ? 'The image is pushed to the BMC.' : 'The BMC is asked to fetch the image.',
    set: { flash: request },
  });
  await journal.save('Requesting the update.');
  runtime.fence();
  try {
    const options = {
      image: update.image,
      measure: unsent.image,
      force: spec.updatePolicy === 'Force',
      overrideTPM: spec.overrideTPM,
    };
    const links = await requestFlash(machine, update.delivery, options);
    await journal.save('The BMC has accepted the update.', { flash: { ...request, ...links, accepted: true } });
  } catch (error) {
    if (!isLost(error)) journal.takeBack(unsent);
    throw error;
  }
}

export async function power(
  { runtime }: Context,
  journal: Journal,
  machine: Machine,
  change: PowerChange,
): Promise<void> {
  const unsent = journal.attempt;
  const request = { change, at: new Date().toISOString() };
  await journal.save(`Requesting ${change}.`, { power: request, restarted: true });
  runtime.fence();
  try {
    await changePower(machine, change);
    journal.attempt = { ...journal.attempt, power: { ...request, accepted: true } };
  } catch (error) {
    if (!isLost(error)) journal.takeBack(unsent);
    throw error;
  }
}
