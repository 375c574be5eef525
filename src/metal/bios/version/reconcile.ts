import {
  AWAITING_APPROVAL,
  type BiosVersion,
  biosVersions,
  reasonOf,
  setOf,
  stateOf,
} from '../../kinds/bios-version.ts';
import type { Server } from '../../kinds/inventory.ts';
import { OPERATION_ANNOTATION } from '../../kinds/marks.ts';
import type { Context } from '../context.ts';
import { holderOf, readyOf } from '../estate.ts';
import { askOwner, cordon, mark, releaseServer, setFinalizer } from '../holds.ts';
import { check } from './check.ts';
import { nextStep, type Observed, wantsRetry } from './decide.ts';
import { aftermath, judged } from './status.ts';

export function observe({ estate }: Context, version: BiosVersion): Observed {
  const server = estate.servers.get(version.spec.serverRef.name);
  return {
    version,
    server,
    claim: estate.claimOf(server),
    set: estate.sets.get(setOf(version) ?? ''),
    siblings: estate.versionsOf(version.spec.serverRef.name),
    parks: estate.installed.servers.foreign,
  };
}

/** Looks after a BIOSVersion before and after its maintenance, and after what one that is gone left behind. */
export async function reconcileVersion(context: Context, name: string): Promise<Date | undefined> {
  const { runtime, estate, claimer } = context;
  const { client } = runtime;
  let version = estate.versions.get(name);
  if (version?.status?.attempt || estate.installed.versions.foreign) return undefined;
  // Read before any wait: a claim that the set makes meanwhile must not be given up.
  const held = estate.serversHeldBy(name);
  if (!version) return letGo(context, name, held);

  const seen = observe(context, version);
  const step = nextStep(seen);
  const dropRetry = (stale: BiosVersion) =>
    mark(client, biosVersions, stale, { annotations: { [OPERATION_ANNOTATION]: null } });
  // A retry that was asked for before a failure must not answer that failure.
  if (wantsRetry(version) && stateOf(version) !== 'Failed') return void (await dropRetry(version));

  let again: Date | undefined;
  switch (step.do) {
    case 'claim':
      if (seen.server) await claimer.reserve(seen.server, name)();
      return undefined;
    case 'begin':
      return begin(context, version);
    case 'check':
      ({ version, again } = await check(context, seen, step.why));
      if (step.why === 'retry') version = await dropRetry(version);
      break;
    case 'wait': {
      const { installedVersion, drifted } = reasonOf(version) ? (version.status ?? {}) : {};
      const status = {
        installedVersion,
        drifted,
        ...aftermath(version),
        ...judged(version, { ...step, state: 'Pending' }),
      };
      version = await client.updateStatus(biosVersions, version, status);
    }
  }

  if (reasonOf(version) === AWAITING_APPROVAL && seen.claim && !holderOf(seen.claim))
    await askOwner(client, seen.claim, name);
  await letGo(context, name, held, version);
  await setFinalizer(client, biosVersions, version, false);
  return again;
}

async function begin({ runtime: { client } }: Context, pending: BiosVersion): Promise<undefined> {
  const version = await setFinalizer(client, biosVersions, pending, true);
  await client.updateStatus(biosVersions, version, {
    ...judged(version, { state: 'InProgress', reason: 'Preparing', message: 'Checking the server and the image.' }),
    ...aftermath(version),
    installedVersion: version.status?.installedVersion,
    attempt: { step: 'Prepare', since: new Date().toISOString(), version: version.spec.version.trim() },
  });
}

/** The claim goes only after the result is saved, so a set sees a failure before it sees the free slot. */
async function letGo(context: Context, name: string, held: Server[], version?: BiosVersion): Promise<undefined> {
  const { runtime, estate } = context;
  for (const node of estate.nodesHeldBy(name)) {
    const ready = readyOf(node);
    // The Node of a server that may still be flashing stays cordoned until it has come back, or a person acts.
    const { leftDown, finishedAt } = version?.status ?? {};
    const inDoubt =
      leftDown &&
      finishedAt &&
      !(Date.parse(ready?.lastTransitionTime ?? '') >= Math.floor(Date.parse(finishedAt) / 1000) * 1000);
    if (ready?.status === 'True' && !inDoubt) await cordon(runtime.client, node, null);
  }
  if (!version || stateOf(version) !== 'Pending') {
    for (const claim of estate.claimsHeldBy(name)) await askOwner(runtime.client, claim, null);
  }
  for (const server of held) await releaseServer(runtime.client, server);
}
