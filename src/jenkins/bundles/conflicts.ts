import type { MergeStrategy } from './descriptor.ts';
import { error, type Finding } from './findings.ts';
import type { BundleFile } from './layout.ts';
import { parseMapping } from './parse.ts';
import type { Entry, Tree } from './tree.ts';

export interface ParsedFile {
  name: string;
  tree: Tree;
}

/** The files that can be read; `readBundle` has reported the others. */
export function parseAll(files: BundleFile[]): ParsedFile[] {
  return files.flatMap(({ name, content }) => {
    const { tree } = parseMapping(name, content);
    return tree ? [{ name, tree }] : [];
  });
}

const SHAPES = { map: 'a mapping', list: 'a list', text: 'a single value' };
const MAX_CONFLICTS = 100;

interface Setting extends Pick<Entry, 'line' | 'value'> {
  file: string;
}

/** JCasC refuses two different shapes, and two scalars, even equal ones, unless the strategy is `override`. */
function clash(first: Setting, later: Setting, path: string, strategy: MergeStrategy): string | undefined {
  const [theirs, ours] = [first.value.kind, later.value.kind];
  if (theirs === ours && (ours !== 'text' || strategy === 'override')) return undefined;
  const there = `${first.file} (line ${first.line})`;
  return theirs === ours
    ? `${path} is also set in ${there}. Keep one, or set jcascMergeStrategy: override in bundle.yaml.`
    : `${path} is ${SHAPES[ours]} here and ${SHAPES[theirs]} in ${there}, which Jenkins cannot merge. Keep one.`;
}

/** Follows JCasC's merge, which joins lists and goes down into mappings. */
export function conflictsBetween(files: ParsedFile[], strategy: MergeStrategy): Finding[] {
  const findings: Finding[] = [];
  function merge(parts: ParsedFile[], prefix: string): void {
    const byKey = new Map<string, Setting[]>();
    for (const { name, tree } of parts) {
      for (const { key, line, value } of tree.kind === 'map' ? tree.entries.values() : []) {
        if (!byKey.has(key)) byKey.set(key, []);
        byKey.get(key)?.push({ file: name, line, value });
      }
    }
    for (const [key, settings] of byKey) {
      const [first, ...others] = settings;
      if (!first || others.length === 0 || findings.length >= MAX_CONFLICTS) continue;
      for (const later of others) {
        const message = clash(first, later, prefix + key, strategy);
        if (message) findings.push(error(later, message));
      }
      if (first.value.kind === 'map')
        merge(
          settings.map(({ file, value }) => ({ name: file, tree: value })),
          `${prefix}${key}.`,
        );
    }
  }
  merge(files, '');
  return findings;
}

/** What Jenkins would refuse when it merges the bundle onto the profile's own JCasC. */
export function profileConflicts(
  bundle: { jcasc: BundleFile[]; mergeStrategy: MergeStrategy },
  profileJcasc: string | undefined,
): Finding[] {
  if (!profileJcasc) return [];
  const profile = parseAll([{ name: "the profile's JCasC", content: profileJcasc }]);
  return parseAll(bundle.jcasc).flatMap((file) => conflictsBetween([...profile, file], bundle.mergeStrategy));
}
