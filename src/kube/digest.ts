import { createHash } from 'node:crypto';

/** A short, stable name for a JSON value, whatever the order of its keys. It fits in names and labels. */
export function digestOf(value: unknown, length = 16): string {
  return createHash('sha256').update(JSON.stringify(value, sortKeys)).digest('hex').slice(0, length);
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
