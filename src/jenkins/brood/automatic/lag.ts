// After a shared change, each Controller finds that it is due in a pass of its own. These tell who has yet to.
import { conditionOf } from '../../../kube/conditions.ts';
import { isFailing } from '../../../kube/failing.ts';
import { standingDefaults } from '../../blueprints/defaults.ts';
import { blockOn, type Controller } from '../../kinds/controller.ts';
import { ALL_CAUSES, haltOf, keysOf } from '../../policy/halts.ts';
import { holdsAdvance, type Policy, policyOf } from '../../policy/policy.ts';
import type { Eligibility } from '../eligibility.ts';
import { memo, type Sources } from '../sources.ts';

export interface Lag {
  /** How far the statuses have caught up with their profiles and the settings; absent once all have. */
  lag?: string;
  /** Those that have yet to, and may then be due. */
  awaited: Controller[];
}

export function lagOf(connected: Controller[], eligibility: Eligibility, sources: Sources): Lag {
  const behind = new Set(connected.filter(isBehind(eligibility, sources)));
  const settings = new Map<string | undefined, number>();
  for (const { status: { desired } = {} } of connected)
    settings.set(desired?.settings, (settings.get(desired?.settings) ?? 0) + 1);
  const outdated = settingsLeftBy(connected);
  return {
    lag:
      behind.size > 0 || settings.size > 1 ? [behind.size, ...settings.values()].join() : undefined,
    awaited: connected
      .filter((each) => behind.has(each) || outdated.has(each.status?.desired?.settings))
      .filter(willCatchUp),
  };
}

function isBehind(eligibility: Eligibility, sources: Sources): (controller: Controller) => boolean {
  const policy = policyOf(sources);
  const given = memo<string | undefined>();
  return (controller) => {
    const { status = {} } = controller;
    const { desired, observedGeneration } = status;
    const offered = eligibility.offerFor(controller).revision?.digest ?? desired?.revision;
    const unseen =
      offered !== desired?.revision || observedGeneration !== controller.metadata.generation;
    const defaults = given(
      `${desired?.profile} ${status.defaults?.digest}`,
      () => standingDefaults(sources, status)?.digest,
    );
    return unseen || defaults !== status.defaults?.digest || isHeldNoLonger(controller, policy);
  };
}

/** Whether its status still shows a hold that a person has lifted. */
function isHeldNoLonger(controller: Controller, policy: Policy): boolean {
  const { reason } = conditionOf(controller, 'UpgradePending') ?? {};
  const { applied, desired } = controller.status ?? {};
  if (reason === 'ManualPolicy') return !holdsAdvance(policy, desired?.imageOverride);
  return (
    reason === 'Halted' && !!desired && !haltOf(policy.halts, keysOf(ALL_CAUSES, applied, desired))
  );
}

/** Settings may differ for good, by a login in a released URL. Only those that somebody is due to leave are surely old. */
function settingsLeftBy(connected: Controller[]): Set<string | undefined> {
  const leaving = connected.filter(
    (each) => each.status?.due?.causes.includes('Settings') && willCatchUp(each),
  );
  return new Set(leaving.map(({ status }) => status?.applied?.settings));
}

/** Any other says in its status why it stays as it is, and must not keep the fleet waiting. */
const willCatchUp = (controller: Controller): boolean =>
  !controller.metadata.deletionTimestamp &&
  !isFailing(controller) &&
  !blockOn(controller) &&
  conditionOf(controller, 'ProfileResolved')?.status !== 'False';
