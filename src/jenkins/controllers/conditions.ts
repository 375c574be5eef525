import { type Condition, condition } from '../../kube/conditions.ts';
import { keyOf, type Ref } from '../../kube/objects.ts';
import type { Why } from '../../rollout/target.ts';
import { describeFinding } from '../bundles/findings.ts';
import { BUNDLE_REQUEST, type Offer } from '../kinds/bundle.ts';
import type { ControllerStatus } from '../kinds/controller.ts';
import { isOver } from '../kinds/release.ts';

export const holds = (type: string, why: Why | undefined): Condition | undefined =>
  why && condition(type, true, why.reason, why.message);

export function progressing({ release, due }: ControllerStatus): Condition | undefined {
  if (release && !isOver(release)) {
    const message = `BroodOperation ${release.operation} is releasing it. ${release.message ?? ''}`.trim();
    return condition('Progressing', true, release.state, message);
  }
  const message =
    'A change waits for the next automatic BroodOperation, whose status says when. If none comes, see ProvisioningDefaults.';
  return due && condition('Progressing', true, 'ReleaseDue', message);
}

export function bundleValid({ bundle, applied }: ControllerStatus, trouble?: Why): Condition | undefined {
  const verdict = (valid: boolean, reason: string, message: string) => condition('BundleValid', valid, reason, message);
  if (trouble) return verdict(false, trouble.reason, trouble.message);
  const offer = bundle?.available;
  if (!offer) return applied?.bundle && verdict(true, 'Applied', `Version ${applied.bundle.version} is applied.`);
  const findings = offer.findings.map(describeFinding).join(' ');
  if (offer.state === 'Rejected')
    return verdict(false, 'Rejected', `Version ${offer.version} is rejected. ${findings}`);
  if (offer.state === 'Failed') {
    const error = bundle.reports?.find(({ toBundleChecksum }) => toBundleChecksum === offer.checksum)?.error;
    return verdict(false, 'ApplyFailed', `Version ${offer.version} could not be applied. ${error ?? ''}`);
  }
  return verdict(true, findings ? 'Warnings' : 'Valid', `Version ${offer.version} is valid. ${findings}`.trim());
}

export function bundlePending(offer: Offer | undefined, controller: Ref): Condition | undefined {
  if (!offer || !['Waiting', 'Reloading', 'Unconfirmed', 'Restarting'].includes(offer.state)) return undefined;
  const pending = (reason: string, what: string) =>
    holds('BundleUpdatePending', { reason, message: `Version ${offer.version} ${what}` });
  if (offer.state === 'Reloading') return pending('Reloading', 'is being reloaded.');
  if (offer.state === 'Unconfirmed') {
    const doubt =
      "may be only partly loaded: the answer to its reload was lost, and Jenkins' export does not show every change.";
    const command = `instar bundle reload ${keyOf(controller)} ${offer.checksum.slice(0, 12)}`;
    return pending('ReloadUnconfirmed', `${doubt} To repeat it, run "${command}". To go back, revert the ConfigMap.`);
  }
  if (offer.state === 'Restarting') return pending('Restarting', 'goes out with the next release.');
  const request = `${offer.needsRestart ? 'restart' : 'reload'}:${offer.checksum.slice(0, 12)}`;
  const advice = `To apply it, annotate the Controller with ${BUNDLE_REQUEST}=${request}.`;
  return offer.needsRestart
    ? pending('RestartRequired', `waits, and needs a restart. ${advice}`)
    : pending('ReloadRequired', `waits, and can be reloaded without a restart. ${advice}`);
}
