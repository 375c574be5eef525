// What a command says of one cluster, in a form that several clusters' can be merged from.
import { across, type Found } from './clusters.ts';
import type { Result } from './session.ts';
import { type Row, sections, table, titled } from './table.ts';

interface Table {
  title?: string;
  rows: Row[];
  /** What to say when there are no rows. */
  none?: string;
}

/** Every cluster's report has the same parts in the same order. */
export interface Report {
  json: object;
  parts: (Table | string | false | undefined)[];
  notes?: string;
}

function saidBy(reports: Found<Report>[], sentenceOf: (report: Report) => Report['parts'][number]): string {
  return reports
    .filter(sentenceOf)
    .map((report) => [report.context, sentenceOf(report)].filter(Boolean).join(': '))
    .join('\n');
}

/** One table for each that the reports have. A sentence is said for each cluster, after its name. */
export function merged(reports: Found<Report>[]): Result {
  const [first] = reports;
  const text = (first?.parts ?? []).map((part, index) => {
    if (typeof part !== 'object') return saidBy(reports, ({ parts }) => parts[index]);
    const rows = across(reports, ({ parts }) => (parts[index] as Table).rows);
    return (part.title ? titled(part.title, rows) : table(rows)) || part.none;
  });
  return {
    json: first && !first.context ? first.json : mergedJson(reports),
    text: sections(...text),
    notes: saidBy(reports, ({ notes }) => notes),
  };
}

/** Lists are joined, and what else is known of each cluster goes into `clusters`. One object is an item. */
function mergedJson(reports: Found<Report>[]): object {
  const lists: Record<string, object[]> = {};
  const clusters = reports.map(({ context, json }) => {
    const own: Record<string, unknown> = { context };
    for (const [key, value] of Object.entries('metadata' in json ? { items: [json] } : json)) {
      if (Array.isArray(value)) lists[key] = [...(lists[key] ?? []), ...value.map((item) => ({ context, ...item }))];
      else own[key] = value;
    }
    return own;
  });
  return { ...lists, clusters };
}
