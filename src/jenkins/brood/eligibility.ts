import { conditionOf } from '../../kube/conditions.ts';
import { keyOf } from '../../kube/objects.ts';
import { Domains } from '../../rollout/budget.ts';
import { closedBecause } from '../../rollout/calendar.ts';
import type { Execution } from '../../rollout/execution.ts';
import type { Located, Why } from '../../rollout/target.ts';
import { missingImage } from '../blueprints/image.ts';
import { type FixedRevision, rehearses } from '../kinds/brood-operation.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Profile } from '../kinds/profile.ts';
import { repairs, type Selection, selectionAfter, takesOffer } from '../kinds/release.ts';
import { type PinConflict, pinConflicts } from '../plugins/pins.ts';
import { haltOf, keysOf, sharedChanges } from '../policy/halts.ts';
import { expectedAt, unwishedAt, wishesOf } from '../policy/maintenance.ts';
import {
  downgradeOf,
  executionOf,
  holdsAdvance,
  isAutomatic,
  type Policy,
  policyOf,
  type Request,
} from '../policy/policy.ts';
import { noSuchSnapshot, readySnapshot } from '../policy/snapshots.ts';
import { type Match, matchProfile } from '../profiles/match.ts';
import { type Revision, revisionDigest } from '../profiles/revision.ts';
import { claimBy, holdsOf, isInProgress, isStopped, moveOf, needsMove } from './claims.ts';
import { whyNothingToRehearse, whyNotRehearseYet } from './rehearsals.ts';
import { memo, type Sources } from './sources.ts';
import { failedPrecheck, skipped, type TargetResult, waits } from './status.ts';

/** What a controller's profile, or the baseline, has for it. */
interface Offer {
  match: Match;
  /** Absent when the match is unresolved, or its profile has no revision yet. */
  revision?: FixedRevision;
}

interface Pins {
  listed: string[];
  conflicts: PinConflict[];
  unreadable?: string;
}

/** The checks that a target passes before it is claimed, on the fleet as it is now. No result means "go ahead". */
export class Eligibility {
  readonly #request: Request;
  readonly #sources: Sources;
  readonly #offers = memo<Offer>();
  readonly #servable = memo<TargetResult | undefined>();
  readonly #downgrades = memo<Why | undefined>();
  readonly #policy: Policy;
  readonly #execution: Execution;
  readonly #now: Date;
  readonly #owners = memo<TargetResult | undefined>();
  #failed?: Domains;
  readonly automatic: boolean;
  readonly holdOn: (controller: Controller) => TargetResult | undefined;

  constructor(request: Request, sources: Sources, now: Date) {
    this.#now = now;
    this.#execution = executionOf(request, sources);
    this.#request = request;
    this.#sources = sources;
    this.#policy = policyOf(sources);
    this.automatic = isAutomatic(request, sources);
    this.holdOn = holdsOf(sources);
  }

  offerFor(controller: Controller): Offer {
    const selection = selectionAfter(controller.spec, moveOf(this.#request.spec.action));
    return this.#offers(`${selection.version} ${selection.profileRef ?? ''}`, () =>
      offerOf(selection, this.#sources.profiles.list()),
    );
  }

  /** Cheap enough to ask of every pending target at every event. */
  whileWaiting(
    controller: Controller,
    revision: FixedRevision | undefined,
  ): TargetResult | undefined {
    if (rehearses(this.#request)) {
      return (
        whyNotRehearseYet(this.#request, controller, this.#sources) ??
        whyNothingToRehearse(this.#request, controller, revision, this.#sources)
      );
    }
    // A claim of its own was given back, and the target keeps its place.
    const hold = claimBy(this.#request, controller) ? undefined : this.holdOn(controller);
    // The next automatic operation will take it, so one team's operation need not stall everybody's wave.
    if (hold) return this.automatic ? { ...hold, state: 'Skipped' } : hold;
    // A controller that is down may be back by its turn.
    if (this.#unavailable(controller)) return undefined;
    if (!revision) return this.#putOff(controller);
    if (this.automatic) {
      return (
        this.heldBack(controller, revision.digest) ??
        this.#notDue(controller, revision) ??
        this.deferral(controller)
      );
    }
    return (
      this.#nothingToRoll(controller, revision) ??
      this.#outdated(controller, revision) ??
      this.#unservable(revision) ??
      this.#putOff(controller)
    );
  }

  /** Asked at the start of the operation, and again when the target's turn comes. */
  async atItsTurn(
    controller: Controller,
    revision: Revision | undefined,
  ): Promise<TargetResult | undefined> {
    const unavailable = this.#unavailable(controller);
    const { verb, restore } = this.#request.spec.action;
    if (restore && !readySnapshot(controller.status, restore.snapshot)) {
      const { reason, message } = noSuchSnapshot(controller.status, restore.snapshot);
      return failedPrecheck(reason, message);
    }
    // A skip ends in success, and whoever then starts it would take the home for restored.
    if (restore && isStopped(controller))
      return failedPrecheck('Stopped', 'It is stopped. Start it, and then restore it.');
    if (unavailable || this.automatic || !takesOffer(verb)) return unavailable;
    if (!revision)
      return failedPrecheck(
        'RevisionMissing',
        "Its revision's ConfigMap is gone. Run the operation again.",
      );
    const { conflicts, unreadable } = await this.pins(controller, revision);
    if (unreadable)
      return failedPrecheck('BundleUnreadable', `Its plugin pins cannot be checked: ${unreadable}`);
    if (conflicts.length === 0) return undefined;
    return failedPrecheck('PluginPinConflict', conflicts.map(({ message }) => message).join(' '));
  }

  async pins({ metadata, spec }: Controller, { plugins }: Revision): Promise<Pins> {
    const none = { listed: [], conflicts: [] };
    if (!spec.bundleRef) return none;
    const bundle = await this.#sources.bundlePins({
      namespace: metadata.namespace,
      name: spec.bundleRef.name,
    });
    if (!bundle)
      return { ...none, unreadable: `the ConfigMap ${spec.bundleRef.name} does not exist.` };
    if (!bundle.readable) return { ...none, unreadable: bundle.reason };
    return {
      ...none,
      listed: bundle.pins.map(({ id }) => id),
      conflicts: pinConflicts(bundle.pins, plugins),
    };
  }

  /** Why an automatic operation may not let this out. The controller's own status can be a moment behind. */
  heldBack(controller: Controller, revision: string): TargetResult | undefined {
    const { applied, desired, due } = controller.status ?? {};
    const halt = desired && due && haltOf(this.#policy.halts, keysOf(due.causes, applied, desired));
    return halt ? skipped(halt.reason, halt.message) : this.advanceStopped(controller, revision);
  }

  /** Why an automatic operation leaves it to a later one, rather than have the whole fleet wait with it. */
  deferral(controller: Controller): TargetResult | undefined {
    const putOff = this.#putOff(controller);
    if (putOff) return { ...putOff, state: 'Skipped' };
    const execution = this.#execution;
    if (!execution.spread) return undefined;
    const staysDown = (each: Controller): boolean =>
      each.status?.phase === 'Failed' && isDown(each) && !isInProgress(each);
    this.#failed ??= new Domains(
      execution,
      this.#sources.controllers.list().filter(staysDown).map(locate),
    );
    const why = this.#failed.noRoomFor(locate(controller));
    return why && skipped(why.reason, `${why.message} Repair or stop the Failed ones.`);
  }

  /** Whether its owners do not want it to go when the operation next could. */
  #putOff(controller: Controller): TargetResult | undefined {
    const wishes = wishesOf(controller, this.#request.spec, this.#policy, this.#now);
    if (!wishes) return undefined;
    return this.#owners(JSON.stringify(wishes), () => {
      const opening = closedBecause(this.#execution, this.#now)?.until ?? this.#now;
      const obstacle = unwishedAt(wishes, opening);
      if (!obstacle) return undefined;
      // A search that finds nothing is long, and only a person's operation ends the target on it.
      const expected = this.automatic
        ? obstacle.until
        : expectedAt(wishes, this.#execution, this.#now);
      if (expected && 'reason' in expected)
        return failedPrecheck(expected.reason, expected.message);
      return { ...waits(obstacle.reason, obstacle.message), expectedAt: expected?.toISOString() };
    });
  }

  /** Unlike a halt, which lets what has begun finish, this also stops a controller that is already draining. */
  advanceStopped(controller: Controller, revision: string): TargetResult | undefined {
    const { applied, desired } = controller.status ?? {};
    if (applied?.revision === revision || applied?.selection !== desired?.selection)
      return undefined;
    if (holdsAdvance(this.#policy, controller.spec.resourceOverlay?.image))
      return skipped('Held', 'upgradePolicy is now manual.');
    return this.offerFor(controller).revision?.digest === revision ? undefined : superseded;
  }

  /** A shared change that came after the start has had no canary, and belongs to the next operation. */
  #notDue(controller: Controller, { digest }: FixedRevision): TargetResult | undefined {
    const changes = this.#request.status?.changes;
    const nothingNew =
      !changes || sharedChanges(controller).every((change) => changes.includes(change));
    if (nothingNew && controller.status?.due?.revision === digest) return undefined;
    // A controller that has heard of a halt is due no longer, and may hear before the operation does.
    const halt = haltOf(this.#policy.halts, changes ?? []);
    if (halt) return skipped(halt.reason, halt.message);
    return skipped('NotDue', 'It no longer waits for exactly this change.');
  }

  #unavailable({ spec, status }: Controller): TargetResult | undefined {
    const phase = spec.powerState === 'Stopped' ? 'Stopped' : (status?.phase ?? 'Pending');
    if (repairs(this.#request.spec.action.verb)) {
      return phase === 'Stopped' ? skipped('Stopped', 'Its powerState is Stopped.') : undefined;
    }
    const advice =
      phase === 'Failed'
        ? 'Reprovision it instead, as with "instar upgrade --reprovision".'
        : 'Run the operation again once it is.';
    return phase === 'Connected'
      ? undefined
      : skipped('NotConnected', `It is ${phase}, not Connected. ${advice}`);
  }

  #nothingToRoll(controller: Controller, { digest }: FixedRevision): TargetResult | undefined {
    const { action } = this.#request.spec;
    const { metadata, spec, status: { applied, desired, observedGeneration } = {} } = controller;
    if (action.verb !== 'upgrade') return undefined;
    const image = spec.resourceOverlay?.image;
    if (image)
      return skipped('ImageOverride', `It runs ${image}. Change or remove resourceOverlay.image.`);
    const current =
      observedGeneration === metadata.generation && applied?.digest === desired?.digest;
    if (!current || applied?.revision !== digest || needsMove(controller, action)) return undefined;
    return { state: 'Succeeded', reason: 'UpToDate' };
  }

  /** The revision was fixed at the start, and the controller may have gone elsewhere since. */
  #outdated(
    controller: Controller,
    { digest, core, profile }: FixedRevision,
  ): TargetResult | undefined {
    const applied = controller.status?.applied;
    const offered = this.offerFor(controller).revision;
    if (!offered || offered.profile !== profile || (!profile && offered.core !== core)) {
      return skipped(
        'ProfileChanged',
        'It no longer resolves to the profile that it had at the start.',
      );
    }
    if (offered.digest !== digest && applied?.revision === offered.digest) return superseded;
    // An overriding image brings its own core, which the controller's reconciler compares.
    const ownCore = controller.spec.resourceOverlay?.image;
    if (!applied || ownCore) return undefined;
    const noImage = missingImage(core, this.#sources.defaults.get('default')?.spec.image);
    if (noImage) return failedPrecheck('ImageMissing', noImage.message);
    const allowed = this.#request.spec.action.upgrade?.allowDowngrade;
    const downgrade = this.#downgrades(`${applied.core} ${core}`, () =>
      downgradeOf(applied.core, core, allowed),
    );
    return downgrade && failedPrecheck('DowngradeNotAllowed', downgrade.message);
  }

  #unservable({ profile }: FixedRevision): TargetResult | undefined {
    if (this.#request.spec.action.verb !== 'upgrade') return undefined;
    return this.#servable(profile, () => servability(profile, this.#sources));
  }
}

/** Whether one that is meant to serve does not. A Jenkins that rejects our credentials may be well. */
export function isDown(controller: Controller): boolean {
  const { phase, lastGood } = controller.status ?? {};
  if (!lastGood || phase === 'Connected' || isStopped(controller)) return false;
  return conditionOf(controller, 'Ready')?.reason !== 'CredentialsRejected';
}

export const locate = ({ metadata }: Controller): Located => ({
  id: keyOf(metadata),
  labels: metadata.labels,
});

const superseded = skipped('Superseded', 'Its profile has moved on to another revision.');

function offerOf(selection: Selection, profiles: readonly Profile[]): Offer {
  const match = matchProfile(selection, profiles);
  if (match.is === 'unresolved') return { match };
  if (match.is === 'baseline') {
    return {
      match,
      revision: { digest: revisionDigest(match.revision), core: match.revision.core },
    };
  }
  const { metadata, status: { revision: digest, core } = {} } = match.profile;
  return { match, revision: digest && core ? { digest, core, profile: metadata.name } : undefined };
}

function servability(
  profile: string | undefined,
  { candidates }: Sources,
): TargetResult | undefined {
  // A fix, a refresh or a stage that waits for its pack must not keep back the release of what was promoted.
  const verdicts = candidates
    .list()
    .filter(({ spec }) => !['Security', 'Plugins', 'Stage'].includes(spec.updates))
    .filter(
      ({ spec, status }) =>
        spec.profileRef === profile && ['Pending', 'Ready'].includes(status?.phase ?? 'Pending'),
    )
    .map((candidate) => {
      const {
        status = 'Unknown',
        reason,
        message: own,
      } = conditionOf(candidate, 'PluginsServable') ?? {};
      const cause = reason === 'NotChecked' ? conditionOf(candidate, 'Ready')?.message : own;
      const message = cause ?? 'It has not been checked yet.';
      return {
        status,
        message: `PluginsServable is ${status} on the candidate ${candidate.metadata.name}. ${message}`,
      };
    });
  const refused = verdicts.find(({ status }) => status === 'False');
  if (refused) return failedPrecheck('PluginsUnservable', refused.message);
  const unknown = verdicts.find(({ status }) => status === 'Unknown');
  return unknown && waits('PluginsServableUnknown', unknown.message);
}
