import type { Entry } from '../kube/activity.ts';

export interface Message {
  contentType: string;
  body: string;
}

function subjectOf({ object: { kind, namespace, name } }: Entry): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

/** CloudEvents 1.0 in structured mode. A retry has the same id, so that a receiver can drop repeats. */
function cloudevents(entry: Entry, source: string): Message {
  const { id, time, type, warning, message, object } = entry;
  const event = {
    specversion: '1.0',
    id,
    source: encodeURI(source),
    type: `dev.instar.${type}`,
    subject: subjectOf(entry),
    time,
    datacontenttype: 'application/json',
    data: { message, warning, object },
  };
  return { contentType: 'application/cloudevents+json; charset=utf-8', body: JSON.stringify(event) };
}

function slack(entry: Entry, source: string): Message {
  const text = `${entry.warning ? '⚠️ ' : ''}[${source}] ${subjectOf(entry)}: ${entry.message}`;
  // Slack reads mentions and links between angle brackets, even with formatting off.
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const body = JSON.stringify({ text: escaped, mrkdwn: false, unfurl_links: false, unfurl_media: false });
  return { contentType: 'application/json; charset=utf-8', body };
}

export const formats = { cloudevents, slack };
export type Format = keyof typeof formats;
