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

/** Whether Jenkins' export proves that these files are in force. It cannot for secrets, variables, jobs or defaults. */
export function showsAll(exported: string, files: BundleFile[]): boolean {
  const have = parseMapping('export', exported).tree;
  return parseAll(files).every(({ tree }) => holdsEach(have, rootsOf(tree)));
}
