import { linesOn } from '../../src/history/page.ts';

/** The operator writes these for all of its work at once. Their points belong to the story that `owns` them. */
export const SHARED = /historypages|instar-activity|instar-bmc-sessions|instar-upstream|instar-lts-lines/;

/** Nothing waits for an Event or the journal, or decides by them, so a fault there masks no other. */
export const isNews = (point) => /^POST event |instar-activity/.test(point);

/** These are written again and again for as long as a story lasts, so only their first few writes are points. */
export const recurs = (text) => /instar-activity|instar-bmc-sessions/.test(text);

/** Whether it is a write to Kubernetes, and not a request to a Jenkins or a BMC. */
export const isWrite = (point) => !/^(Jenkins|BMC) /.test(point);

/**
 * A point is a write, or a request that changes a Jenkins or a BMC. It is named by what it says, so that two runs of a
 * story agree on it in whatever order their writes come.
 */
export function nameOfWrite({ method, path, body }) {
  const address = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+)?\/([^?]+)/.exec(path)[1];
  if (address === 'events') return `POST event ${body.reason}`;
  const creates = method === 'POST' && body.metadata?.name && !address.includes('/');
  const object = creates ? `${address}/${body.metadata.name}` : address;
  const words = body.status ? progressIn(body.status) : body.kind || method === 'DELETE' ? [] : fieldsIn(body);
  return [method, object, ...words].join(' ');
}

/** A page is written in batches that timing decides, so its write is a point for each of the run's entries on it. */
export function entriesIn({ path, body: page }, run) {
  const book = path.includes(`/${run}/`) ? 'copy' : 'history';
  const lines = linesOn(page, run).filter(({ object }) => object.namespace === run);
  return lines.map(({ seq, object, action, outcome = '' }) => ({
    id: `${book} ${seq}`,
    text: `${book} ${object.name} ${action} ${outcome}`.trim(),
  }));
}

function progressIn({ phase, state, due, release, rehearsals, bundle, attempt, targets = [], conditions = [] }) {
  const reason = conditions.find(({ type }) => type === 'Ready')?.reason;
  const steps = [due && 'due', release?.state, rehearsals?.at(-1).state, bundle?.available?.state, attempt?.step];
  return [phase ?? state ?? reason, ...steps, targets.map((target) => target.state).join()].filter(Boolean);
}

function fieldsIn(patch) {
  return Object.entries(patch).flatMap(([key, value]) => {
    if (key === 'resourceVersion' || key === 'uid') return [];
    if (value === null || (key === 'data' && Object.values(value).includes(null))) return `-${key}`;
    return ['metadata', 'annotations', 'labels', 'spec'].includes(key) ? fieldsIn(value) : key;
  });
}

/** Takes out what differs from run to run: its name, times and digests. */
export function anonymous(text, run) {
  return text
    .replaceAll(run, 'RUN')
    .replace(/\d{8}-\d{6}-\d{3}/g, 'TIME')
    .replace(/auto-\d+/g, 'auto')
    .replace(/(?<=RUN(-\d+){3}-)[0-9a-f]{6}\b/g, 'DIGEST')
    .replace(/\b[0-9a-f]{10,}\b/g, 'DIGEST');
}
