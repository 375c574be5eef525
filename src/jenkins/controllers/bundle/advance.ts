import { configMaps } from '../../../kube/builtin.ts';
import type { Why } from '../../../rollout/target.ts';
import { reloadFailure } from '../../bundles/check-answer.ts';
import { BUNDLE_REQUEST, type BundleStatus, type Offer } from '../../kinds/bundle.ts';
import type { ControllerStatus } from '../../kinds/controller.ts';
import type { BlueprintRef } from '../../kinds/release.ts';
import { type Blueprint, markerOf } from '../blueprint.ts';
import { outage } from '../draw.ts';
import { podDigestOf } from '../health.ts';
import type { Seen } from '../observe.ts';
import { withFileNames } from '../workload/files.ts';
import type { World } from '../world.ts';
import { actionFor, failOffer, moveOffer, mustReload, stagedOf, timingOf } from './offer.ts';
import { reload } from './reload.ts';
import { closed, reported } from './reports.ts';
import { answer } from './request.ts';
import { NO_BUNDLE, sourceOf, validate } from './validate.ts';

/** Mounted files lag by two minutes at most. */
const RELOAD_MS = 10 * 60_000;

export interface BundleOutcome {
  status: ControllerStatus;
  /** What keeps the source from being read, or the applied version from being put back. */
  trouble?: Why;
}

/** One step for the bundle: see a reload or a start through, or else look at the source and decide. */
export async function advanceBundle(
  world: World,
  seen: Seen,
  status: ControllerStatus,
  releasing: boolean,
): Promise<BundleOutcome> {
  const { controller, applied, health } = seen;
  if (!applied || !status.applied) return { status };
  const offer = status.bundle?.available;
  const concluded = offer && (await conclude(world, seen, status, offer, releasing));
  if (concluded) return { status: concluded };
  if (offer?.state === 'Reloading') return { status };

  const restored = mustReload(seen)
    ? await reload(world, seen, markerOf(controller, status.applied))
    : { ok: true as const };
  if (!restored) return { status };
  const settled = ['Connected', 'Failed', 'Stopped'].includes(health.phase) || !status.lastGood;
  const outcome = releasing || !settled ? { status } : await review(world, seen, status, applied, status.applied);
  if (restored.ok) return outcome;
  const message = `The applied version could not be put back. ${explain(restored.reason, applied)} Restart Jenkins.`;
  return { ...outcome, trouble: { reason: 'RestoreFailed', message } };
}

function explain(reason: string, { bundle }: Blueprint): string {
  return reloadFailure(withFileNames(reason, bundle?.jcasc ?? []), bundle?.jcasc ?? []);
}

/** The status once Jenkins has been seen to take the available version, or to fail on it. */
async function conclude(world: World, seen: Seen, status: ControllerStatus, offer: Offer, releasing: boolean) {
  const { controller, health, jenkins, pod, now } = seen;
  const { applied, bundle } = status;
  const done = (action: 'RELOAD' | 'RESTART', to = applied): ControllerStatus => {
    const from = (to === applied ? bundle?.reports?.find(({ ongoingAction }) => ongoingAction) : undefined) ?? {
      fromBundleChecksum: (to === applied ? status.release?.from : applied)?.bundle?.checksum,
      fromBundleVersion: (to === applied ? status.release?.from : applied)?.bundle?.version,
    };
    const { fromBundleChecksum: checksum, fromBundleVersion: version } = from;
    const update = {
      from: checksum && version ? { checksum, version } : undefined,
      to: offer,
      action,
      outcome: 'done',
    } as const;
    return {
      ...status,
      applied: to,
      bundle: { ...bundle, available: undefined, reports: reported(bundle, update, now) },
    };
  };
  const fail = (why: string, retiredPod = status.retiredPod): ControllerStatus => ({
    ...status,
    retiredPod,
    bundle: failOffer(bundle, applied, offer.blueprint, why, now),
  });

  const connected = health.phase === 'Connected' && jenkins;
  if (offer.checksum === applied?.bundle?.checksum) return connected && !releasing ? done('RESTART') : undefined;
  if (!offer.blueprint || !seen.offered || offer.state === 'Failed') return undefined;
  const marker = markerOf(controller, offer.blueprint);
  const booted = podDigestOf(pod) === offer.blueprint.pod;
  if (health.phase === 'Failed' && booted && stagedOf(seen)) return fail(health.message, pod?.metadata.uid);

  if (offer.state !== 'Reloading') {
    const changed = offer.needsRestart || offer.blueprint.config !== applied?.config;
    const shown = offer.needsRestart || jenkins?.loaded === marker;
    return connected && booted && changed && shown ? done('RESTART', offer.blueprint) : undefined;
  }
  const result = await reload(world, seen, marker);
  if (result) return result.ok ? done('RELOAD', offer.blueprint) : fail(explain(result.reason, seen.offered));
  const late = now.getTime() - Date.parse(offer.since) > RELOAD_MS && health.reason !== 'CredentialsRejected';
  return late ? fail(`Jenkins could not be given the new files in time. ${health.message}`) : undefined;
}

async function review(
  world: World,
  seen: Seen,
  status: ControllerStatus,
  applied: Blueprint,
  ref: BlueprintRef,
): Promise<BundleOutcome> {
  const { controller, health, now } = seen;
  const value = controller.metadata.annotations?.[BUNDLE_REQUEST];
  const asked = value !== undefined && value !== status.bundle?.request?.value;
  if (!controller.spec.bundleRef && !status.bundle && !asked) return { status };
  if (asked) await catchUp(world, seen);

  const found = await discover(world, seen, status.bundle ?? {}, applied, ref).catch(outage);
  const trouble = 'reason' in found ? found : undefined;
  const timing = timingOf(seen);
  let bundle: BundleStatus = { ...('reason' in found ? status.bundle : found), timing };
  const offer = bundle.available;
  if (offer?.state === 'Waiting' || offer?.state === 'Rejected') {
    const action = actionFor(timing, offer, health.phase === 'Stopped' ? 'starting' : 'running');
    // Nothing can be reloaded into a Jenkins that is down, and a version that arrives then is meant to repair it.
    const rescue = offer.checksum === status.bundle?.available?.checksum ? 'Waiting' : 'Restarting';
    const down = health.phase !== 'Connected' && health.phase !== 'Stopped';
    bundle = moveOffer(bundle, ref, { state: action === 'reject' ? 'Rejected' : down ? rescue : STATES[action] }, now);
  }
  if (!asked)
    return { status: { ...status, bundle: value === undefined ? { ...bundle, request: undefined } : bundle }, trouble };

  const { message, change } = answer(value, { phase: health.phase, bundle });
  bundle = {
    ...(change ? moveOffer(bundle, ref, change, now) : bundle),
    request: { value, accepted: !!change, message },
  };
  // A person who asks again for a restart that failed means it.
  const failed =
    change && isOf(status.failed, bundle) && status.failed?.revision === ref.revision ? undefined : status.failed;
  return { status: { ...status, bundle, failed }, trouble };
}

const STATES = {
  reload: 'Reloading',
  restart: 'Restarting',
  skip: 'Skipped',
  wait: 'Waiting',
  apply: 'Waiting',
} as const;

const isOf = (ref: BlueprintRef | undefined, { available }: BundleStatus) =>
  ref?.bundle?.checksum === available?.checksum;

/** A request may arrive with the version that it names, and overtake it on the way to our caches. */
async function catchUp(world: World, { controller: { metadata, spec } }: Seen): Promise<void> {
  if (!spec.bundleRef) return;
  const ref = { namespace: metadata.namespace, name: spec.bundleRef.name };
  world.fleet.configMaps.metadata.written(ref, await world.client.get(configMaps, ref));
}

/** The bundle status with the source's current version in it, validated. */
async function discover(world: World, seen: Seen, bundle: BundleStatus, applied: Blueprint, ref: BlueprintRef) {
  const source = await sourceOf(world, seen.controller);
  const previous = bundle.available;
  const same = !('reason' in source) && source.checksum === previous?.checksum;
  if ('reason' in source) return source;
  const reports = same ? bundle.reports : bundle.reports && closed(bundle.reports);
  if (source.checksum === (ref.bundle?.checksum ?? NO_BUNDLE.checksum)) {
    return same ? bundle : { ...bundle, reports, available: undefined };
  }
  if (same && previous.basis === ref.digest && (previous.checked || !seen.jenkins)) return bundle;

  const { checksum, version } = source;
  const labelReused = [previous?.version, ref.bundle?.version].includes(version) || undefined;
  const fresh = { checksum, version, labelReused, state: 'Waiting', since: seen.now.toISOString() } as const;
  const verdict = await validate(world, seen, source, applied, ref);
  // What was decided stands, unless the version has since turned out to be broken.
  const kept = same && (verdict.blueprint || previous.state === 'Rejected') ? previous : fresh;
  return { ...bundle, reports, available: { ...kept, blueprint: undefined, ...verdict } };
}
