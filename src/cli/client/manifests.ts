import { stringify } from 'yaml';
import type { Result } from './session.ts';

/** Objects as `kubectl apply` takes them, in either format. */
export function manifests(...items: object[]): Pick<Result, 'json' | 'text'> {
  // kubectl reads YAML 1.1, in which more words need quotes.
  const text = items.map((item) => stringify(item, { lineWidth: 0, version: '1.1' })).join('---\n');
  return { json: { apiVersion: 'v1', kind: 'List', items }, text: text.replace(/\n$/, '') };
}
