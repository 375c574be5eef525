import { configMaps } from '../../../kube/builtin.ts';
import type { Why } from '../../../rollout/target.ts';
import type { Timing } from '../../bundles/timing.ts';
import { BUNDLE_REQUEST, type BundleStatus, type Offer } from '../../kinds/bundle.ts';
import type { ControllerStatus } from '../../kinds/controller.ts';
import type { Drawn } from '../blueprint.ts';
import { refusal } from '../draw.ts';
import type { Health } from '../health.ts';
import type { Seen } from '../observe.ts';
import type { World } from '../world.ts';
import type { BundleOutcome } from './advance.ts';
import { actionFor, moveOffer, timingOf } from './offer.ts';
import { closed } from './reports.ts';
import { answer } from './request.ts';
import { NO_BUNDLE, sourceOf, validate } from './validate.ts';

/** Looks at the bundle's ConfigMap, and does with its version what the settings say, and then what a person asks. */
export async function review(
  world: World,
  seen: Seen,
  status: ControllerStatus,
  applied: Drawn,
): Promise<BundleOutcome> {
  const { controller, health, now } = seen;
  const value = controller.metadata.annotations?.[BUNDLE_REQUEST];
  const asked = value !== undefined && value !== status.bundle?.request?.value;
  if (!controller.spec.bundleRef && !status.bundle && !asked) return { status };
  if (asked) await catchUp(world, seen);

  const found = await discover(world, seen, status.bundle ?? {}, applied).catch(refusal);
  const trouble = 'reason' in found ? { trouble: found } : {};
  const timing = timingOf(seen);
  const request = value === undefined ? undefined : status.bundle?.request;
  let bundle: BundleStatus = { ...('reason' in found ? status.bundle : found), timing, request };
  const offer = bundle.available;
  if (offer?.state === 'Waiting' || offer?.state === 'Rejected') {
    const isNew = offer.checksum !== status.bundle?.available?.checksum;
    bundle = moveOffer(bundle, applied.ref, { state: stateFor(offer, timing, health, isNew) }, now);
  }
  if (!asked) return { status: { ...status, bundle }, ...trouble };

  const { message, change } = answer(value, { phase: health.phase, bundle });
  if (change) bundle = moveOffer(bundle, applied.ref, change, now);
  bundle.request = { value, accepted: !!change, message };
  // A person who asks again for a restart that failed means it.
  const retried = change && status.failed?.digest === offer?.blueprint?.digest;
  return { status: { ...status, bundle, failed: retried ? undefined : status.failed }, ...trouble };
}

function stateFor(offer: Offer, timing: Timing, { phase }: Health, isNew: boolean): Offer['state'] {
  const action = actionFor(timing, offer, phase === 'Stopped' ? 'starting' : 'running');
  if (action === 'reject') return 'Rejected';
  // Nothing can be reloaded into a Jenkins that is down, and a version that arrives then is meant to repair it.
  if (phase !== 'Connected' && phase !== 'Stopped') return isNew ? 'Restarting' : 'Waiting';
  const states = {
    reload: 'Reloading',
    restart: 'Restarting',
    skip: 'Skipped',
    wait: 'Waiting',
    apply: 'Waiting',
  } as const;
  return states[action];
}

/** A request may arrive with the version that it names, and overtake it on the way to our caches. */
async function catchUp(world: World, { controller: { metadata, spec } }: Seen): Promise<void> {
  if (!spec.bundleRef) return;
  const ref = { namespace: metadata.namespace, name: spec.bundleRef.name };
  world.fleet.configMaps.metadata.written(ref, await world.client.get(configMaps, ref));
}

/** The bundle status with the source's current version in it, validated. */
async function discover(world: World, seen: Seen, bundle: BundleStatus, applied: Drawn): Promise<BundleStatus | Why> {
  const source = await sourceOf(world, seen.controller);
  if ('reason' in source) return source;
  const { checksum, version } = source;
  const known = bundle.available?.checksum === checksum ? bundle.available : undefined;
  const reports = known ? bundle.reports : bundle.reports && closed(bundle.reports);
  if (checksum === (applied.ref.bundle ?? NO_BUNDLE).checksum) return { ...bundle, reports, available: known };
  if (known?.basis === applied.ref.digest && (known.checked || !seen.jenkins)) return bundle;

  const verdict = await validate(world, seen, source, applied);
  const labelReused = known
    ? known.labelReused
    : [bundle.available, applied.ref.bundle].some((each) => each?.version === version);
  const fresh = { checksum, version, labelReused, state: 'Waiting', since: seen.now.toISOString() } as const;
  // What was decided stands, unless the version has since turned out to be broken.
  const decided = known && (verdict.blueprint || known.state === 'Rejected') ? known : fresh;
  return { ...bundle, reports, available: { ...decided, blueprint: undefined, ...verdict } };
}
