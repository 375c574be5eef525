import type { Command } from 'commander';
import { GROUPS } from '../../api/contract/groups.ts';
import { asRequestError } from '../../api/errors.ts';
import { controllerHandlers } from '../../api/handlers/controllers.ts';
import { fleetHandlers } from '../../api/handlers/fleet.ts';
import { operationHandlers } from '../../api/handlers/operations.ts';
import { requestHandlers } from '../../api/handlers/requests.ts';
import { OPERATOR_DOWN, operatorWatch } from '../../api/operator.ts';
import { paged } from '../../api/paging/answers.ts';
import { biosWaiting } from '../../api/views/waiting.ts';
import { isFinished } from '../../jenkins/kinds/brood-operation.ts';
import type { FailedBoot } from '../../jenkins/kinds/verification.ts';
import { keyOf, refOf } from '../../kube/objects.ts';
import { setSummaries } from './bios.ts';
import { onClusters } from './clusters.ts';
import { type GroupOf, none, type PagingFlags, pageNote, pagingOf, withPagingFlags } from './paging.ts';
import { progressOf } from './progress.ts';
import { merged, type Report } from './report.ts';
import type { Session } from './session.ts';
import { scopeOf, snapshot } from './snapshot.ts';
import { plain } from './table.ts';

/** With the status in which each says that something waits or is amiss. */
const NOTEWORTHY: Record<string, string> = {
  Ready: 'False',
  ProfileResolved: 'False',
  Progressing: 'True',
  RestartPending: 'True',
  Held: 'True',
  WindowsUnusable: 'True',
  BundleValid: 'False',
  BundleUpdatePending: 'True',
};

function logOf(who: string, boot: FailedBoot | undefined): string | undefined {
  if (!boot?.log) return undefined;
  return [`${who} ${boot.core} failed at ${boot.time}:`, ...boot.log.split('\n')].map(plain).join('\n  ');
}

async function showOne(session: Session<object>, target: string): Promise<Report> {
  const { caller } = session;
  const { name, namespace = session.namespace } = refOf(target);
  const { fleet } = await snapshot(session, namespace);
  const controller = await controllerHandlers(fleet).getController(caller, { namespace, name });
  const { phase = 'Pending', checks = [], conditions = [], release, failedBoot, rehearsals } = controller.status ?? {};
  const noteworthy = conditions.filter(({ type, status }) => NOTEWORTHY[type] === status);
  const rehearsal = rehearsals?.at(-1);
  const parts = [
    plain(`${namespace}/${name} is ${phase}. ${controller.hold?.message ?? ''}`).trim(),
    { rows: noteworthy.map(({ type, reason, message }) => ({ condition: type, reason, message })) },
    { rows: checks.map(({ name, state, time, message }) => ({ check: name, state, since: time, message })) },
    release && plain(`Last release: ${release.state}. ${release.message ?? ''}`).trim(),
    logOf('Jenkins', failedBoot),
    rehearsal &&
      plain(
        `Last rehearsal: ${rehearsal.outcome?.result ?? rehearsal.state}. ${rehearsal.outcome?.message ?? ''}`,
      ).trim(),
    logOf('Its copy on Jenkins', rehearsal?.failedBoot),
  ];
  return { json: controller, parts };
}

async function read(
  session: Session<{ allNamespaces?: boolean } & PagingFlags<GroupOf<'controllers'>>>,
  name?: string,
): Promise<Report> {
  const { limit, cursor, search, show } = session.flags;
  if (name && (limit || cursor || search || show))
    throw new Error("--limit, --cursor, --search and --show are for the list. Leave out the controller's name.");
  if (name) return showOne(session, name);
  const [{ caller }, namespace] = [session, await scopeOf(session)];
  const { fleet } = await snapshot(session, namespace);
  const operator = operatorWatch(caller.client, fleet.namespace);
  const halves = { ...fleet, fleet, operator, namespaces: () => (namespace ? [namespace] : []) };
  const all = await controllerHandlers(fleet).listControllers(caller, { namespace });
  const { items, ...page } = paged('listControllers', all, pagingOf(session.flags));
  const { waiting, advisories, unassessed } = await fleetHandlers(halves).overview(caller);
  // The BIOS half may be off, or closed to the caller.
  const sets = await setSummaries(caller).catch((error) => (asRequestError(error) ? [] : Promise.reject(error)));
  waiting.push(...biosWaiting(sets));
  const [state, { items: requests }] = [await operator(), await requestHandlers(fleet).listRequests(caller)];
  const operations = (await operationHandlers(fleet).listOperations(caller, {})).items.filter((o) => !isFinished(o));

  const rows = items.map(({ namespace, name, phase, jenkinsVersion, profile, hold, release, bundle, ...rest }) => ({
    ...{ namespace, name, phase, jenkins: jenkinsVersion, profile },
    upgrade: release?.state ?? (hold && `${hold.is}: ${hold.reason}`) ?? rest.waits?.reason,
    restart: rest.restartPending && `pending: ${rest.restartPending.reason}`,
    bundle: bundle && `${bundle.version}: ${bundle.state}`,
    held: rest.heldUntil && `until ${rest.heldUntil}`,
    checks: rest.concerns?.map(({ name, state }) => `${name}: ${state}`).join(', '),
    advisories: rest.advisories === undefined && phase !== 'Pending' ? 'unknown' : rest.advisories || undefined,
    message: [(rest.notReady ?? rest.waits)?.message, rest.stalled].filter(Boolean).join(' ') || undefined,
  }));
  const elsewhere = waiting
    .filter(({ kind }) => kind !== 'Controller')
    .flatMap(({ kind, count, items }) => [
      ...items.map((item) => ({ kind, name: keyOf(item), message: item.message })),
      ...(count > items.length ? [{ kind, name: `and ${count - items.length} more`, message: '' }] : []),
    ]);
  const parts = [
    state === 'down' && OPERATOR_DOWN,
    { rows, none: none(session.flags, `There are no controllers${namespace ? ` in ${namespace}` : ''}.`) },
    {
      title: 'Operations under way',
      rows: operations.map((each) => ({ name: keyOf(each.metadata), progress: progressOf(each) })),
    },
    { title: 'Waiting for a person', rows: elsewhere },
    {
      title: 'Requests that wait',
      rows: requests.map(({ asks, by, state, message, ...on }) => ({ name: keyOf(on), asks, by, state, message })),
    },
    requests.length > 0 && 'Take one back with "instar withdraw", or with "instar operation cancel".',
    advisories.length + unassessed > 0 &&
      `Advisories open: ${advisories.length}, of which accepted: ${advisories.filter(({ accepted }) => accepted).length}. Controllers not assessed: ${unassessed}. See "instar advisories".`,
  ];
  return {
    json: { operator: state, controllers: items, ...page, operations, waiting, requests, advisories, unassessed },
    parts,
    notes: pageNote(rows.length, page),
  };
}

export function register(program: Command): void {
  const command = program
    .command('status')
    .description("Show the controllers, what rolls and what waits; or one controller's checks.")
    .argument('[controller]', 'its name, or namespace/name');
  command.option('-A, --all-namespaces', 'every namespace; the default for those who may');
  onClusters(withPagingFlags(command, GROUPS.controllers), { read, show: merged });
}
