import type { Pod } from '../../../kube/builtin.ts';
import { type Server, servers } from '../../kinds/inventory.ts';
import { OPERATION_ANNOTATION } from '../../kinds/marks.ts';
import { RedfishError } from '../../redfish/errors.ts';
import type { Context } from '../context.ts';
import { holderOf } from '../estate.ts';
import { cordon, mark, useUpApproval } from '../holds.ts';
import { recordHost } from '../inspect.ts';
import { nextLook } from '../settings.ts';
import { announce } from '../version/status.ts';
import { flash, power, prepare } from './acts.ts';
import { needsBmc, nextMove } from './decide.ts';
import { evict, podsToDrain } from './drain.ts';
import { Journal } from './journal.ts';
import type { Observed } from './moves.ts';
import { viewBmc, viewCluster } from './observe.ts';

/** Takes a maintenance as far as it can go now. */
export async function reconcileMaintenance(context: Context, name: string): Promise<Date | undefined> {
  const { runtime, estate, bmcs, deadlines } = context;
  const version = estate.versions.get(name);
  if (!version?.status?.attempt) return void (await bmcs.leave(name));
  const journal = new Journal(runtime.client, version, version.status.attempt, () => estate.versions.get(name));
  let error: RedfishError | undefined;
  for (;;) {
    try {
      const outcome = await step(context, journal, error);
      if (outcome === 'ended') return undefined;
      if (outcome !== 'moved') return nextLook(journal.attempt.since, deadlines.poll, new Date(), outcome.pauseMs);
      error = undefined;
    } catch (thrown) {
      if (!(thrown instanceof RedfishError)) throw thrown;
      error = thrown;
    }
  }
}

/** Observes, decides and acts once. With an `error` from the last try, it decides on that instead of asking the BMC. */
async function step(
  context: Context,
  journal: Journal,
  error?: RedfishError,
): Promise<'moved' | 'ended' | { pauseMs?: number }> {
  const { runtime, estate, bmcs } = context;
  const { client } = runtime;
  const { attempt, status } = journal;
  const { name } = journal.version.metadata;
  const currentServer = () => estate.servers.get(journal.version.spec.serverRef.name);
  const node = estate.nodeOf(currentServer());

  const machine = needsBmc(attempt.step) && !error ? await bmcs.visit(journal.version, currentServer()) : undefined;
  const bmc = machine && (await viewBmc(machine, attempt));
  const pods: Pod[] = attempt.step === 'Drain' && node ? await podsToDrain(client, node) : [];
  if (bmc) journal.note(bmc);
  if (error) status.unreachableSince ??= new Date().toISOString();
  const trouble = error && {
    reason: error.reason,
    message: error.message,
    passing: error.passing,
    since: status.unreachableSince ?? '',
  };
  const seen: Observed = { ...viewCluster(context, journal.version, attempt, pods), bmc, trouble };
  const move = nextMove(seen);
  const server = currentServer();

  switch (move.do) {
    case 'go':
      journal.advance(move);
      return move.to ? 'moved' : finish(context, journal, server);
    case 'wait':
      if (!error) status.unreachableSince = undefined;
      await journal.save(move.note, move.set);
      return { pauseMs: error?.retryAfterMs ?? bmc?.own?.retryAfterMs };
    case 'drain':
      await journal.save(
        `Draining the Node ${node?.metadata.name}. Pods left: ${seen.node?.pods.slice(0, 5).join(', ') || 'none'}.`,
      );
      if (node && !seen.node?.cordoned) await cordon(client, node, name);
      for (const pod of pods) await evict(client, pod);
      return {};
    case 'park':
    case 'unpark':
      await journal.save(`Asking metal-operator to ${move.do} the Server.`, { parked: true, restarted: true });
      if (server) await mark(client, servers, server, { annotations: { [OPERATION_ANNOTATION]: move.do } });
      return 'moved';
  }
  if (!machine || !bmc) throw new Error(`The move ${move.do} needs the BMC.`);
  if (move.do === 'prepare') await prepare(context, journal, machine, seen);
  else if (move.do === 'flash') await flash(context, journal, machine, bmc);
  else await power(context, journal, machine, move.change);
  return 'moved';
}

/** The result is saved last, so that a crash repeats the rest. The claim goes after that. */
async function finish(
  { runtime, estate, bmcs }: Context,
  journal: Journal,
  server: Server | undefined,
): Promise<'ended'> {
  const { client } = runtime;
  const { version, attempt } = journal;
  if (!attempt.outcome) throw new Error('A maintenance cannot end without an outcome.');
  await journal.saveStep();
  if (attempt.before) await useUpApproval(client, server, estate.claimOf(server));
  await recordHost(client, estate, version.spec.serverRef.name, journal.host);
  const node = estate.nodeOf(server);
  if (node && holderOf(node) === version.metadata.name && !attempt.outcome.down) await cordon(client, node, null);
  await bmcs.leave(version.metadata.name);
  await journal.close(attempt.outcome);
  if (attempt.outcome.state !== 'Pending') announce(runtime, version, attempt.outcome);
  return 'ended';
}
