import { parseAll } from './conflicts.ts';
import type { BundleFile } from './layout.ts';
import { parseMapping } from './parse.ts';
import { type Entry, entriesNamed, entriesOf, rootsOf, type Tree } from './tree.ts';

function holds(have: Tree, want: Tree): boolean {
  if (want.kind === 'text') return have.kind === 'text' && have.text === want.text;
  if (want.kind === 'map') return holdsEach(have, entriesOf(want));
  return have.kind === 'list' && want.items.every((item) => have.items.some((each) => holds(each, item)));
}

function holdsEach(have: Tree | undefined, wanted: Entry[]): boolean {
  return wanted.every(({ key, value }) => entriesNamed(have, key).some((each) => holds(each.value, value)));
}

/** Whether a list still has an item that it was to lose. */
function keepsRemoved(have: Tree, want: Tree, earlier: Tree[]): boolean {
  const alone = earlier.flatMap((each) =>
    each.kind === 'list' ? each.items.map((item) => ({ ...each, items: [item] })) : [],
  );
  return alone.some((list) => holds(have, list) && !holds(want, list));
}

function showsChanged(have: Tree | undefined, wanted: Entry[], before: Entry[]): boolean {
  return wanted.every(({ key, value }) => {
    const earlier = before.filter((each) => each.key === key).map((each) => each.value);
    if (earlier.some((each) => holds(each, value) && holds(value, each))) return true;
    return entriesNamed(have, key).some((shown) =>
      value.kind === 'map'
        ? showsChanged(shown.value, entriesOf(value), earlier.flatMap(entriesOf))
        : holds(shown.value, value) && !keepsRemoved(shown.value, value, earlier),
    );
  });
}

/** Whether Jenkins' export shows all that `files` change. It cannot show secrets, variables, jobs or defaults. */
export function showsChanges(exported: string, files: BundleFile[], before: BundleFile[]): boolean {
  const rootsIn = (some: BundleFile[]) => parseAll(some).flatMap(({ tree }) => rootsOf(tree));
  return showsChanged(parseMapping('export', exported).tree, rootsIn(files), rootsIn(before));
}
