import type { MergeStrategy } from './descriptor.ts';
import { error, type Finding } from './findings.ts';
import type { BundleFile } from './layout.ts';
import { parseMapping } from './parse.ts';
import type { Tree } from './tree.ts';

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

/**
 * JCasC joins lists and merges mappings. It refuses two scalars, even equal ones, unless the strategy is `override`,
 * and two different shapes always.
 */
function clashes(earlier: ParsedFile, later: ParsedFile, strategy: MergeStrategy, path: string[] = []): Finding[] {
  if (earlier.tree.kind !== 'map' || later.tree.kind !== 'map') return [];
  const theirs = earlier.tree.entries;
  return [...later.tree.entries.values()].flatMap(({ key, line, value }) => {
    const other = theirs.get(key);
    if (!other) return [];
    const at = { file: later.name, line };
    const name = [...path, key].join('.');
    const there = `${earlier.name} (line ${other.line})`;
    if (other.value.kind !== value.kind) {
      const shapes = `${SHAPES[value.kind]} here and ${SHAPES[other.value.kind]} in ${there}`;
      return [error(at, `${name} is ${shapes}, which Jenkins cannot merge. Keep one.`)];
    }
    if (value.kind === 'text' && strategy === 'errorOnConflict') {
      return [
        error(at, `${name} is also set in ${there}. Keep one, or set jcascMergeStrategy: override in bundle.yaml.`),
      ];
    }
    return clashes({ ...earlier, tree: other.value }, { ...later, tree: value }, strategy, [...path, key]);
  });
}

export function conflictsBetween(files: ParsedFile[], strategy: MergeStrategy): Finding[] {
  return files.flatMap((later, index) => files.slice(0, index).flatMap((earlier) => clashes(earlier, later, strategy)));
}

/** What Jenkins would refuse when it merges the bundle onto the profile's own JCasC. */
export function profileConflicts(
  bundle: { jcasc: BundleFile[]; mergeStrategy: MergeStrategy },
  profileJcasc: string | undefined,
): Finding[] {
  if (!profileJcasc) return [];
  return parseAll([{ name: "the profile's JCasC", content: profileJcasc }]).flatMap((profile) =>
    parseAll(bundle.jcasc).flatMap((file) => clashes(profile, file, bundle.mergeStrategy)),
  );
}
