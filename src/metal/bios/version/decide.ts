import type { KubeObject } from '../../../kube/objects.ts';
import { closedBecause } from '../../../rollout/calendar.ts';
import { someOf } from '../../../text/words.ts';
import {
  AMBIGUOUS_NODE,
  AWAITING_ADMISSION,
  AWAITING_APPROVAL,
  type BiosVersion,
  DRAIN_BLOCKED,
  isCurrent,
  reasonOf,
  setOf,
  stateOf,
  WITHDRAWN,
} from '../../kinds/bios-version.ts';
import {
  type BiosVersionSet,
  hasTemplate,
  isPaused,
  requestOf,
} from '../../kinds/bios-version-set.ts';
import type { Server } from '../../kinds/inventory.ts';
import {
  FIRST_UID_ANNOTATION,
  holderOf,
  isIgnored,
  isRestored,
  OPERATION_ANNOTATION,
  requesterOf,
  requestOn,
  SET_ANNOTATION,
  SIGNED,
  wantsRetry,
} from '../../kinds/marks.ts';
import { approves, howToApprove, needsApproval } from '../approval.ts';

/** A BIOSVersion, and what bears on it. */
export interface Observed {
  version: BiosVersion;
  server?: Server;
  /** What takes the label that approves: the Server's ServerClaim, or else the Server. */
  approver?: KubeObject;
  set?: BiosVersionSet;
  /** Every BIOSVersion of the same Server. */
  siblings: BiosVersion[];
  /** The Nodes that report the Server's UUID. */
  nodes: string[];
  /** What would stop a drain. It is looked for only while that has stopped one. */
  drainBlockedBy?: string;
  claimCameLate?: boolean;
  /** metal-operator manages the Server, and must park it. */
  parks: boolean;
  now: Date;
}

type Wait = { do: 'wait'; reason: string; message: string };

export type Step =
  | { do: 'nothing' }
  /** Ask the BMC whether an update is needed and possible. */
  | { do: 'check' }
  | Wait
  /** Ask the owner. With `keepLabel`, an approval that is there already stands. */
  | { do: 'ask'; request: string; keepLabel: boolean }
  /** Find out who has approved. */
  | { do: 'noteApproval' }
  | { do: 'claim' }
  | { do: 'begin' };

const unparkable = ['Initial', 'Discovery', 'Released', 'Error', 'Maintenance'];
const wait = (reason: string, message: string): Wait => ({ do: 'wait', reason, message });

/** What a BIOSVersion that is not in maintenance does next. */
export function nextStep(seen: Observed): Step {
  const { version, server, set } = seen;
  const { metadata, spec, status = {} } = version;
  const state = stateOf(version);
  const reported = server?.status?.biosVersion?.trim();
  // Its set is about to patch it, or is still making thousands of others, which checks would slow.
  const setIsBehind = set && set.status?.observedGeneration !== set.metadata.generation;
  const awaitsSet = set && (!hasTemplate(version, set) || (setIsBehind && !isCurrent(version)));
  if (metadata.deletionTimestamp || awaitsSet) return { do: 'nothing' };
  if (state === 'Failed') return { do: wantsRetry(version) ? 'check' : 'nothing' };
  if (state === 'Completed') {
    return { do: reported && reported !== spec.version.trim() ? 'check' : 'nothing' };
  }

  if (isIgnored(version)) {
    return wait('Ignored', `Remove the annotation ${OPERATION_ANNOTATION} to go on.`);
  }
  if (!server || server.metadata.deletionTimestamp) {
    return wait('ServerNotFound', `The Server ${spec.serverRef.name} does not exist.`);
  }
  const checked = isCurrent(version) && status.installedVersion !== undefined;
  // Somebody else may have updated it while it waited.
  const updated = reported === spec.version.trim() && !holderOf(server);
  // Whoever cannot have it drained may well update it by hand.
  const stuck = seen.drainBlockedBy !== undefined;
  return !checked || updated || stuck ? { do: 'check' } : admission(seen, server);
}

/** The way to a maintenance, for a server that needs the update. */
export function admission(seen: Observed, server: Server): Step {
  const { version, set, now } = seen;
  const step = obstacle(seen, server) ?? approval(seen, server);
  if (step) return step;
  const claimed = holderOf(server) !== undefined;
  if (!set) return { do: claimed ? 'begin' : 'claim' };
  // A claim may be older than a crash. One that came late, or was stopped, is given up for a new turn.
  const stands = claimed && !seen.claimCameLate && reasonOf(version) !== WITHDRAWN;
  if (stands && !whyClosed(set, now)) return { do: 'begin' };
  const message = `Waiting for its turn in the BIOSVersionSet ${set.metadata.name}.`;
  return wait(AWAITING_ADMISSION, message);
}

/** Why a set allows no flash at this time, if that is so. */
export function whyClosed(set: BiosVersionSet, now: Date): string | undefined {
  if (set.metadata.deletionTimestamp) return 'its set is being deleted';
  if (isPaused(set)) return 'its set is suspended';
  const closed = closedBecause(set.spec.execution ?? {}, now);
  if (!closed) return undefined;
  return closed.reason === 'Frozen' ? 'a freeze has begun' : "it is outside its set's windows";
}

function obstacle(seen: Observed, server: Server): Wait | undefined {
  const { version, set, siblings, nodes, parks } = seen;
  const { metadata, spec, status } = version;
  const setName = setOf(version);
  const holder = holderOf(server);
  if (setName && !set) {
    const advice = `Make it again, or remove the annotation ${SET_ANNOTATION} to run alone.`;
    return wait('SetNotFound', `Its BIOSVersionSet ${setName} is gone. ${advice}`);
  }
  if (set?.metadata.deletionTimestamp) {
    return wait('SetNotFound', `Its BIOSVersionSet ${setName} is being deleted.`);
  }
  if (!set && isRestored(version)) {
    const how = `kubectl annotate biosversion ${metadata.name} ${FIRST_UID_ANNOTATION}-`;
    return wait('Restored', `It was restored from a backup. If it is still wanted: ${how}`);
  }
  if (holder && holder !== metadata.name) {
    return wait('ServerHeld', `The BIOSVersion ${holder} is working on the Server.`);
  }
  // Otherwise two of them would flash the server back and forth for ever.
  const rival = status?.drifted && siblings.find((other) => other.spec.version !== spec.version);
  if (rival) {
    const wants = `The BIOSVersion ${rival.metadata.name} wants ${rival.spec.version}`;
    return wait('Conflict', `${wants} on this Server. Delete one of the two.`);
  }
  const state = server.status?.state ?? '';
  if (parks && unparkable.includes(state)) {
    const rule = 'metal-operator parks only one that is Available or Reserved.';
    return wait('ServerNotReady', `The Server is in the state ${state}. ${rule}`);
  }
  if (parks && isIgnored(server)) {
    const advice = `Remove the Server's annotation ${OPERATION_ANNOTATION}`;
    return wait('ServerNotReady', `${advice}, so that it can be parked.`);
  }
  if (nodes.length > 1) return wait(AMBIGUOUS_NODE, ambiguity(nodes));
  return seen.drainBlockedBy ? wait(DRAIN_BLOCKED, seen.drainBlockedBy) : undefined;
}

export const ambiguity = (nodes: string[]): string =>
  `The Nodes ${someOf(nodes.toSorted())} all report the Server's UUID, so it is unclear which to drain. Delete those that are stale, or give each machine a UUID of its own.`;

function approval({ version, set, approver }: Observed, server: Server): Step | undefined {
  const { metadata, spec, status } = version;
  if (!needsApproval(spec, server)) return undefined;
  const request = requestOf(version, set);
  const requester = requesterOf(approver) ?? metadata.name;
  if (requester !== metadata.name) {
    const advice = `Finish that, or annotate it with ${OPERATION_ANNOTATION}=ignore.`;
    return wait('ServerHeld', `The BIOSVersion ${requester} has asked the owner first. ${advice}`);
  }
  const signer = approver?.metadata.annotations?.[SIGNED.approved] || undefined;
  // A signature without its label would be taken for that of whoever sets the label next.
  const straySignature = signer !== undefined && !approves(approver, request);
  if (approver && (requestOn(approver) !== request || straySignature)) {
    // 0.1.0 made no requests, and what was approved under it stays approved.
    return { do: 'ask', request, keepLabel: !status?.request && !requestOn(approver) };
  }
  if (!approves(approver, request)) {
    return wait(AWAITING_APPROVAL, howToApprove(spec, server, approver));
  }
  return status?.approvedBy && status.approvedBy.user === signer
    ? undefined
    : { do: 'noteApproval' };
}

/** Whether the request on an object is still what waits. Otherwise it goes, and any approval with it. */
export function stillAsks(
  { version, server, approver, set }: Observed,
  asked: KubeObject,
): boolean {
  const ended = [version, set].some((each) => each?.metadata.deletionTimestamp);
  if (ended || stateOf(version) !== 'Pending' || isIgnored(version)) return false;
  if (!server || !needsApproval(version.spec, server)) return false;
  const request = requestOf(version, set);
  return asked.metadata.uid === approver?.metadata.uid && (requestOn(asked) ?? request) === request;
}
