import { isDeepStrictEqual } from 'node:util';
import { error, type Finding } from './findings.ts';
import { parseMapping } from './parse.ts';
import { TIMING_SETTINGS, type TimingSettings } from './timing.ts';
import { type Entry, entriesNamed, entriesOf, isBlank, type Mapping, type Tree } from './tree.ts';

export interface TimingBlock {
  /** The file without the block, which stock Jenkins would refuse. */
  content: string;
  tree: Mapping;
  timing: Partial<TimingSettings>;
  findings: Finding[];
}

function readSettings(file: string, block: Entry): Pick<TimingBlock, 'timing' | 'findings'> {
  const timing: Partial<TimingSettings> = {};
  const findings: Finding[] = [];
  const known = TIMING_SETTINGS.join(', ');
  if (block.value.kind !== 'map' && !isBlank(block.value)) {
    findings.push(error({ file, line: block.line }, `bundleUpdateTiming must be a mapping of ${known}.`));
  }
  for (const { key, line, value } of entriesOf(block.value)) {
    const name = TIMING_SETTINGS.find((setting) => setting.toLowerCase() === key.toLowerCase());
    const text = value.kind === 'text' ? value.text : '';
    if (!name) findings.push(error({ file, line }, `bundleUpdateTiming has no setting ${key}. It has ${known}.`));
    else if (/^(true|yes|on)$/i.test(text)) timing[name] = true;
    else if (/^(false|no|off)$/i.test(text)) timing[name] = false;
    else
      findings.push(error({ file, line }, `${name} must be true or false. Instar reads it, and expands no variables.`));
  }
  return { timing, findings };
}

/** Takes one entry out of the text and keeps every line break. */
function erase(text: string, parent: Mapping, { span: [start, end] }: Entry): string {
  const entry = text.slice(start, end).trimEnd();
  const rest = text.slice(start + entry.length);
  // A comment ends a block scalar above it, which blank lines alone would lengthen.
  if (!parent.flow) return `${text.slice(0, start)}# Read by Instar.${entry.replace(/[^\n]/g, '')}${rest}`;
  return text.slice(0, start) + entry.replace(/[^\n]/g, ' ') + rest.replace(/^((?:\s|#.*\n)*),/, '$1 ');
}

function plain(tree: Tree, without?: Entry): unknown {
  if (tree.kind === 'text') return tree.text;
  if (tree.kind === 'list') return { items: tree.items.map((item) => plain(item)) };
  const kept = [...tree.entries.values()].filter((entry) => entry !== without);
  return kept.map(({ key, value }) => [key, plain(value, key.toLowerCase() === 'unclassified' ? without : undefined)]);
}

function findBlock(tree: Mapping): { section: Entry; block: Entry } | undefined {
  const blocksIn = (section: Entry) =>
    entriesNamed(section.value, 'bundleUpdateTiming').map((block) => ({ section, block }));
  return entriesNamed(tree, 'unclassified').flatMap(blocksIn)[0];
}

/** Reads `unclassified.bundleUpdateTiming` and cuts it out of the text, leaving all else as it was written. */
export function cutTiming(file: string, content: string, tree: Mapping): TimingBlock {
  const found = findBlock(tree);
  if (found?.section.value.kind !== 'map') return { content, tree, timing: {}, findings: [] };
  const { timing, findings } = readSettings(file, found.block);
  // Jenkins refuses a section with nothing in it, so one that held only the block goes too.
  const alone = entriesOf(found.section.value).length === 1;
  const [parent, entry] = alone ? [tree, found.section] : [found.section.value, found.block];
  const cut = erase(content, parent, entry);
  const after = parseMapping(file, cut).tree;
  if (after && !findBlock(after) && isDeepStrictEqual(plain(after), plain(tree, entry))) {
    return { content: cut, tree: after, timing, findings };
  }
  const message =
    'bundleUpdateTiming cannot be taken out without changing the rest of the file. ' +
    'Write it once, directly under unclassified, with no anchor that is used elsewhere.';
  return { content, tree, timing, findings: [...findings, error({ file, line: found.block.line }, message)] };
}
