import type { Why } from '../../../rollout/target.ts';
import { type ControllerStatus, isReleasing } from '../../kinds/controller.ts';
import type { Seen } from '../observe.ts';
import type { World } from '../world.ts';
import { conclude } from './conclude.ts';
import { isDoubted, isUnconfirmed, mustReload } from './offer.ts';
import { reload } from './reload.ts';
import { reported } from './reports.ts';
import { review } from './review.ts';

export interface BundleOutcome {
  status: ControllerStatus;
  /** What keeps the source from being checked, or the applied version from being put back. */
  trouble?: Why;
}

/** One step for the bundle: see through what is under way, or else look at the source and decide. */
export async function advanceBundle(world: World, seen: Seen): Promise<BundleOutcome> {
  const { applied, health } = seen;
  const status = withFirstReport(seen);
  if (!applied || !status.applied) return { status };
  const concluded = await conclude(world, seen, status);
  if (concluded) return { status: concluded };
  if (status.bundle?.available?.state === 'Reloading') return { status };

  const doubting = (doubtedBoot?: string) => ({ ...status, bundle: { ...status.bundle, doubtedBoot } });
  let trouble: Why | undefined;
  if (mustReload(seen) && !isDoubted(seen)) return { status: doubting(seen.jenkins?.report.session) };
  if (isDoubted(seen) && !isUnconfirmed(seen)) {
    const restored = await reload(world, seen, status.applied, applied);
    if (!restored) return { status };
    const doubt = restored === 'unconfirmed' ? 'The answer to its reload was lost.' : !restored.ok && restored.reason;
    if (!doubt) return { status: doubting(undefined) };
    const message = `The applied version may be only partly back. ${doubt} Push another, or restart Jenkins.`;
    trouble = { reason: 'RestoreFailed', message };
  }
  // While Jenkins starts, it is not known which version it is reading.
  const known = seen.jenkins || ['Failed', 'Stopped'].includes(health.phase) || health.reason === 'CredentialsRejected';
  if (isReleasing(status) || (status.lastGood && !known)) return { status, trouble };
  return { trouble, ...(await review(world, seen, status, { blueprint: applied, ref: status.applied })) };
}

/** A new controller's version is reported once Jenkins has come up with it. */
function withFirstReport({ controller: { status = {} }, health, jenkins, now }: Seen): ControllerStatus {
  const { applied, bundle, lastGood } = status;
  const [to, reports] = [applied?.bundle, bundle?.reports ?? []];
  if (!to || lastGood || !jenkins || health.phase !== 'Connected') return status;
  if (reports.some(({ toBundleChecksum }) => toBundleChecksum === to.checksum)) return status;
  const first = reported(undefined, { from: undefined, to, action: 'CREATE', outcome: 'done' }, now);
  return { ...status, bundle: { ...bundle, reports: [...reports, ...first] } };
}
