import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Answer, page, type Route } from './answer.ts';
import { CASC_ROUTES } from './casc-routes.ts';
import { CORE_ROUTES } from './core-routes.ts';
import type { Change } from './faults.ts';
import type { Jenkins } from './jenkins.ts';

export async function serve(jenkins: Jenkins, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const answer = await respond(jenkins, request).catch(() =>
    page(500, 'Oops!', 'A problem occurred while processing the request'),
  );
  if (!answer) return void response.destroy();
  const identity = { 'x-jenkins': jenkins.boot.core, 'x-jenkins-session': jenkins.session };
  response.writeHead(answer.status, { ...(answer.status === 200 && identity), ...answer.headers }).end(answer.body);
}

/** Whether an anonymous GET, such as a kubelet's probe, would succeed. */
export function passesProbe(jenkins: Jenkins, path: string): boolean {
  return 'answer' in admit(jenkins, path, 'GET', undefined);
}

async function respond(jenkins: Jenkins, request: IncomingMessage): Promise<Answer | undefined> {
  const url = new URL(request.url ?? '/', jenkins.url);
  const body = await text(request);
  const route = admit(jenkins, url.pathname, request.method, request.headers.authorization);
  if (!('answer' in route)) return route;
  if (await dropped(jenkins, route, 'before')) return undefined;
  const answer = await route.answer(jenkins, url.searchParams, body);
  return (await dropped(jenkins, route, 'after')) ? undefined : answer;
}

function admit(jenkins: Jenkins, path: string, method = 'GET', authorization: string | undefined): Route | Answer {
  if (!path.startsWith(`${jenkins.prefix}/`)) return page(404, 'Not Found');
  if (jenkins.state !== 'up') return page(503, 'Starting Jenkins', 'Jenkins is getting ready to work');
  const local = path.slice(jenkins.prefix.length);
  const route = CORE_ROUTES[local] ?? (jenkins.casc && CASC_ROUTES[local]);
  if (route?.permission === 'none') return route;
  const needs = { post: method === 'POST', administer: route?.permission === 'administer' };
  const refusal = jenkins.home.security.refusal(authorization, needs);
  if (refusal) return page(refusal, refusal === 401 ? 'Unauthorized' : 'Forbidden');
  if (!route) return page(404, 'Not Found');
  return route.method === 'POST' && method !== 'POST' ? page(405, 'This URL requires POST') : route;
}

async function dropped(jenkins: Jenkins, { changes: action }: Route, moment: Change['moment']): Promise<boolean> {
  if (!action) return false;
  const { namespace, name } = jenkins.boot;
  const verdicts = await Promise.all(jenkins.fleet.faults.onChange.ask({ namespace, name, action, moment }));
  return verdicts.includes('drop') || jenkins.state === 'exited';
}
