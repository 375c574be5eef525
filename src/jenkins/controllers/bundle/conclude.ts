import { type ControllerStatus, isReleasing } from '../../kinds/controller.ts';
import { markerOf } from '../blueprint.ts';
import { podDigestOf } from '../health.ts';
import type { Seen } from '../observe.ts';
import type { World } from '../world.ts';
import { failOffer, stagedOf } from './offer.ts';
import { reload } from './reload.ts';
import { reported } from './reports.ts';

/** Mounted files lag by two minutes at most. */
const RELOAD_MS = 10 * 60_000;

/** The status once Jenkins has been seen to take the available version, or to fail on it. Until then, nothing. */
export async function conclude(
  world: World,
  seen: Seen,
  status: ControllerStatus,
): Promise<ControllerStatus | undefined> {
  const { controller, health, jenkins, offered, pod, now } = seen;
  const { applied, bundle, release } = status;
  const offer = bundle?.available;
  if (!offer) return undefined;
  const done = (action: 'RELOAD' | 'RESTART', from = applied, to = offer.blueprint): ControllerStatus => {
    const reports = reported(bundle, { from: from?.bundle, to: offer, action, outcome: 'done' }, now);
    return { ...status, applied: to, bundle: { ...bundle, available: undefined, reports } };
  };
  const fail = (why: string): ControllerStatus => ({
    ...status,
    bundle: failOffer(bundle, applied, offer.blueprint, why, now),
  });

  const connected = health.phase === 'Connected' && jenkins;
  const released = offer.checksum === applied?.bundle?.checksum;
  if (released) return connected && !isReleasing(status) ? done('RESTART', release?.from, applied) : undefined;
  if (!offer.blueprint || !offered || offer.state === 'Failed') return undefined;

  const podFits = podDigestOf(pod) === offer.blueprint.pod;
  if (podFits && stagedOf(seen) && health.phase === 'Failed' && (offer.needsRestart || !jenkins)) {
    return { ...fail(health.message), retiredPod: pod?.metadata.uid };
  }
  if (offer.state !== 'Reloading') {
    const loaded =
      offer.blueprint.config !== applied?.config && jenkins?.loaded === markerOf(controller, offer.blueprint);
    return connected && podFits && (offer.needsRestart || loaded) ? done('RESTART') : undefined;
  }

  const result = await reload(world, seen, offer.blueprint, offered);
  if (result) return result.ok ? done('RELOAD') : fail(result.reason);
  // The new version may have changed who can sign in, and then nothing can be learnt or undone until that is mended.
  const late = now.getTime() - Date.parse(offer.since) > RELOAD_MS && health.reason !== 'CredentialsRejected';
  return late ? fail(`Jenkins could not be given the new files in time. ${health.message}`) : undefined;
}
