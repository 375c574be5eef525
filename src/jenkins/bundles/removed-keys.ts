import { parseAll } from './conflicts.ts';
import { type Finding, warning } from './findings.ts';
import type { BundleFile } from './layout.ts';
import { type Entry, entriesOf, rootsOf } from './tree.ts';

/** Each holds one implementation, which JCasC builds anew: what is left out of it falls back to its default. */
const REBUILT =
  /^jenkins\.(securityRealm|authorizationStrategy|crumbIssuer|markupFormatter|primaryView|projectNamingStrategy|proxy)$/i;

function missing(before: Entry[], after: Entry[], prefix = ''): string[] {
  const now = new Map<string, Entry[]>();
  for (const entry of after) now.set(entry.key.toLowerCase(), [...(now.get(entry.key.toLowerCase()) ?? []), entry]);
  return before.flatMap(({ key, value }) => {
    const path = prefix + key;
    const kept = now.get(key.toLowerCase());
    if (!kept) return [path];
    if (REBUILT.test(path)) return [];
    return missing(
      entriesOf(value),
      kept.flatMap((entry) => entriesOf(entry.value)),
      `${path}.`,
    );
  });
}

/** Keys of the applied JCasC that no file of the next sets. Lists are replaced whole, so they are not searched. */
export function removedKeys(applied: BundleFile[], next: BundleFile[]): Finding[] {
  const parsed = parseAll(next);
  if (parsed.length < next.length) return [];
  const after = parsed.flatMap(({ tree }) => rootsOf(tree));
  return parseAll(applied).flatMap(({ name, tree }) =>
    missing(rootsOf(tree), after).map((path) =>
      warning(
        { file: name },
        `${path} was removed, but Jenkins keeps its value. To undo it, set the value that you want.`,
      ),
    ),
  );
}
