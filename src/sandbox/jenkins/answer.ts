import type { Change } from './faults.ts';
import type { Jenkins } from './jenkins.ts';

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

export interface Route {
  method: 'GET' | 'POST';
  permission: 'none' | 'read' | 'administer';
  changes?: Change['action'];
  answer(jenkins: Jenkins, query: URLSearchParams, body: string): Answer | Promise<Answer>;
}

export function json(value: unknown, status = 200): Answer {
  return { status, headers: { 'content-type': 'application/json;charset=utf-8' }, body: JSON.stringify(value) };
}

export function redirect(location: string): Answer {
  return { status: 302, headers: { location } };
}

export function page(status: number, title: string, text = ''): Answer {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const body = `<!DOCTYPE html><html><head><title>${title} - Jenkins</title><script>var isRunAsTest = false;</script></head>
<body id="jenkins"><header><a href="/">Dashboard</a></header>
<div id="main-panel"><h1>${title}</h1><p>${escaped}</p></div>
<footer class="page-footer">REST API</footer></body></html>`;
  return { status, headers: { 'content-type': 'text/html;charset=utf-8' }, body };
}
