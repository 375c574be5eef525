/** YAML as JCasC sees it: every scalar is text. An alias is the very node that it names. */
export type Tree =
  Mapping | { kind: 'list'; line: number; items: Tree[] } | { kind: 'text'; line: number; text: string };

export interface Mapping {
  kind: 'map';
  line: number;
  /** As written: `<<` is a key like any other. */
  entries: Map<string, Entry>;
  flow: boolean;
}

export interface Entry {
  key: string;
  line: number;
  value: Tree;
  /** Offsets in the file, from the key's start to the value's end. */
  span: [number, number];
}

export function childrenOf(tree: Tree): Tree[] {
  if (tree.kind === 'text') return [];
  return tree.kind === 'list' ? tree.items : [...tree.entries.values()].map(({ value }) => value);
}

/** The entries of a mapping, with those that it inherits through `<<`. Anything else has none. */
export function entriesOf(tree: Tree | undefined): Entry[] {
  if (tree?.kind !== 'map') return [];
  const own = new Map(tree.entries);
  const merged = own.get('<<')?.value;
  own.delete('<<');
  for (const inherited of (merged?.kind === 'list' ? merged.items : [merged]).flatMap(entriesOf)) {
    if (!own.has(inherited.key)) own.set(inherited.key, inherited);
  }
  return [...own.values()];
}

/** JCasC matches names whatever their case. */
export function entriesNamed(tree: Tree | undefined, name: string): Entry[] {
  return entriesOf(tree).filter(({ key }) => key.toLowerCase() === name.toLowerCase());
}

/** JCasC skips `x-` roots, which exist to hold anchors. */
export function rootsOf(tree: Tree | undefined): Entry[] {
  return entriesOf(tree).filter(({ key }) => !key.startsWith('x-'));
}

export function isBlank(tree: Tree): boolean {
  return tree.kind === 'text' && /^(|~|null)$/i.test(tree.text);
}

export interface Word {
  role: 'key' | 'value';
  text: string;
  line: number;
  depth: number;
}

/** Every key and scalar, in the order of the file. */
export function wordsOf(tree: Tree, depth = 0): Word[] {
  if (tree.kind === 'text') return [{ role: 'value', text: tree.text, line: tree.line, depth }];
  if (tree.kind === 'list') return tree.items.flatMap((item) => wordsOf(item, depth + 1));
  return [...tree.entries.values()].flatMap(({ key, line, value }): Word[] => [
    { role: 'key', text: key, line, depth },
    ...wordsOf(value, depth + 1),
  ]);
}
