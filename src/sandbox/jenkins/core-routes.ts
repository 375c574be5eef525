import { type Answer, json, page, type Route, redirect } from './answer.ts';
import type { Build } from './builds.ts';
import type { Jenkins } from './jenkins.ts';

export const CORE_ROUTES: Record<string, Route> = {
  '/login': { method: 'GET', permission: 'none', answer: () => page(200, 'Sign in') },
  '/api/json': {
    method: 'GET',
    permission: 'read',
    answer: ({ quietingDown }) =>
      json({
        _class: 'hudson.model.Hudson',
        quietingDown: !!quietingDown,
        quietDownReason: quietingDown?.reason ?? null,
      }),
  },
  '/pluginManager/api/json': { method: 'GET', permission: 'administer', answer: listPlugins },
  '/computer/api/json': { method: 'GET', permission: 'read', answer: listExecutors },
  '/quietDown': { method: 'POST', permission: 'administer', changes: 'quietDown', answer: quietDown },
  '/cancelQuietDown': {
    method: 'POST',
    permission: 'administer',
    changes: 'cancelQuietDown',
    answer(jenkins) {
      jenkins.cancelQuietDown();
      return redirect(`${jenkins.url}/`);
    },
  },
};

/** Without `depth` or `tree`, the remote API leaves nested objects empty. */
const expands = (query: URLSearchParams) => query.has('tree') || Number(query.get('depth')) > 0;

function listPlugins({ plugins }: Jenkins, query: URLSearchParams): Answer {
  const list = [...plugins].map(([shortName, version]) => (expands(query) ? { shortName, version, active: true } : {}));
  return json({ _class: 'hudson.LocalPluginManager', plugins: list });
}

function listExecutors(jenkins: Jenkins, query: URLSearchParams): Answer {
  const busy = ({ job, number }: Build, part = '') => ({
    idle: false,
    currentExecutable: { url: `${jenkins.url}/job/${job}/${number}/`, fullDisplayName: `${part}${job} #${number}` },
  });
  const { executing } = jenkins.home.builds;
  const onNodes = executing.filter((build) => !build.outsideNode);
  const executors = [
    ...onNodes.map((build) => busy(build, build.kind === 'pipeline' ? 'part of ' : '')),
    { idle: true, currentExecutable: null },
  ];
  const oneOff = executing.filter((build) => build.kind === 'pipeline').map((build) => busy(build));
  const shown = (list: object[]) => list.map((executor) => (expands(query) ? executor : {}));
  return json({
    _class: 'hudson.model.ComputerSet',
    busyExecutors: onNodes.length,
    computer: [
      { displayName: 'Built-In Node', executors: [], oneOffExecutors: shown(oneOff) },
      { displayName: 'agent', executors: shown(executors), oneOffExecutors: [] },
    ],
  });
}

function quietDown(jenkins: Jenkins, query: URLSearchParams): Answer {
  jenkins.quietDown(query.get('message'));
  return redirect(`${jenkins.url}/`);
}
