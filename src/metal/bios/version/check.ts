import { type BiosStatus, type BiosVersion, biosVersions, isCurrent } from '../../kinds/bios-version.ts';
import type { Server } from '../../kinds/inventory.ts';
import { RedfishError } from '../../redfish/errors.ts';
import type { Context } from '../context.ts';
import { type Inspection, inspect, recordHost } from '../inspect.ts';
import { nextLook } from '../settings.ts';
import { admission, type Observed } from './decide.ts';
import { aftermath, announce, judged, upToDate, type Verdict } from './status.ts';

async function ask({ bmcs }: Context, version: BiosVersion, server: Server | undefined, retry: boolean) {
  try {
    return await inspect(bmcs, version, await bmcs.visit(version, server, retry));
  } catch (error) {
    if (error instanceof RedfishError) return error;
    throw error;
  } finally {
    await bmcs.leave(version.metadata.name);
  }
}

/** Asks the BMC, and records in one write whether the server is done, unfit, or ready for its turn. */
export async function check(context: Context, seen: Observed, why: 'new' | 'retry' | 'drift') {
  const { runtime, estate, deadlines } = context;
  const { version, server } = seen;
  const earlier: BiosStatus = (isCurrent(version) && why !== 'retry' && version.status) || {};
  const save = (verdict: Verdict, more: BiosStatus) =>
    runtime.client.updateStatus(biosVersions, version, { ...more, ...judged(version, verdict) });
  const found: Inspection | RedfishError = await ask(context, version, server, why === 'retry');

  if (found instanceof RedfishError) {
    const now = new Date();
    const since = earlier.unreachableSince ?? now.toISOString();
    if (earlier.state === 'Completed')
      return { version, again: found.passing ? new Date(now.getTime() + deadlines.outage) : undefined };
    const waits = found.passing && now.getTime() - Date.parse(since) < deadlines.outage;
    const verdict: Verdict = { state: waits ? 'Pending' : 'Failed', reason: found.reason, message: found.message };
    const saved = await save(verdict, {
      ...aftermath(version),
      ...(waits && { unreachableSince: since, drifted: earlier.drifted }),
    });
    if (!waits) announce(runtime, version, verdict);
    return { version: saved, again: waits ? nextLook(since, 12 * deadlines.poll, now, found.retryAfterMs) : undefined };
  }

  await recordHost(runtime.client, estate, version.spec.serverRef.name, found.host);
  const installedVersion = found.host.version;
  if (!found.update) {
    return {
      version:
        earlier.state === 'Completed' ? version : await save(upToDate(version.spec.version), { installedVersion }),
    };
  }
  const isUp = found.host.power === 'On' && !found.host.booting;
  const status = {
    ...(isUp ? {} : aftermath(version)),
    installedVersion,
    drifted: earlier.drifted || earlier.state === 'Completed' || undefined,
  };
  const step = server && admission({ ...seen, version: { ...version, status } }, server);
  const waiting = step?.do === 'wait' ? step : { reason: 'UpdateNeeded', message: `The BIOS is ${installedVersion}.` };
  return { version: await save({ ...waiting, state: 'Pending' }, status) };
}
