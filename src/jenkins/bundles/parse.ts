import { Composer, type CST, isAlias, isMap, isScalar, Lexer, LineCounter, type ParsedNode, Parser } from 'yaml';
import { error, type Finding, warning } from './findings.ts';
import { childrenOf, type Entry, type Mapping, type Tree } from './tree.ts';

/** Jenkins' own YAML reader stops at the same depth. */
const MAX_DEPTH = 50;
const MAX_VALUES = 50_000;
/** A long text counts as several values, so that aliases cannot multiply it. */
const CHARACTERS_PER_VALUE = 100;
const MAX_TOKENS = 200_000;
const JENKINS_MAX_ALIASES = 50;

const TOO_DEEP = `It nests more than ${MAX_DEPTH} levels deep, which Jenkins cannot read. Flatten it.`;
const TOO_MANY = `It holds more than ${MAX_VALUES} keys and values, counting what each alias repeats. Make it smaller.`;

/** The parser's own messages quote the text, so only its codes are used. */
const ADVICE: Record<string, string> = {
  TAB_AS_INDENT: 'indent with spaces, not tabs',
  BAD_INDENT: 'check the indentation, and that every bracket is closed',
  BAD_DQ_ESCAPE: 'double the backslash, or use single quotes',
  BAD_SCALAR_START: 'quote a value that starts with this character',
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and quote any value that holds ": "',
  MISSING_CHAR: 'a quote, colon, comma or space is missing',
  TAG_RESOLVE_FAILED: 'quote a value that starts with "!"',
};

class Refusal extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

const notYaml = (offset: number, code = ''): Refusal =>
  new Refusal(offset, `This is not valid YAML: ${ADVICE[code] ?? 'check the indentation, quotes and brackets'}.`);

/** Feeds the parser by hand, to stop at a limit before the work is done. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error') throw notYaml(token.offset);
      yield token;
    }
    // Besides collections, the stack holds the document and one scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw new Refusal(parser.offset, TOO_DEEP);
    if (++count > MAX_TOKENS) throw new Refusal(parser.offset, 'It is too long to read quickly. Split it into files.');
  }
  yield* parser.end();
}

/** The library makes an Error for every fault in a file, and their stack traces would be most of the work. */
function withoutStacks<T>(work: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function compose(text: string, lines: LineCounter): ParsedNode | null {
  // The library's check for repeated keys is quadratic.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  const [document, second] = withoutStacks(() => [...composer.compose(tokensOf(text, lines), true, text.length)]);
  const unknownTag = document?.warnings.find(
    ({ code, pos }) => code === 'TAG_RESOLVE_FAILED' && text[pos[0] + 1] !== '!',
  );
  const fault = document?.errors[0] ?? unknownTag;
  if (fault) throw notYaml(fault.pos[0], fault.code);
  if (second) throw new Refusal(second.range[0], 'A second YAML document starts here. Give it a file of its own.');
  return document?.contents ?? null;
}

function toTree(
  root: ParsedNode,
  lineAt: (offset: number) => number,
  warn: (line: number, text: string) => void,
): Tree {
  const anchors = new Map<string, { tree: Tree; values: number } | undefined>();
  const heights = new Map<Tree, number>();
  let values = 0;
  let aliases = 0;

  function follow(name: string, offset: number): Tree {
    const anchor = anchors.get(name);
    if (!anchor) throw new Refusal(offset, 'This alias has no complete anchor before it. If it is text, quote it.');
    values += anchor.values;
    if (anchor.tree.kind !== 'text' && ++aliases === JENKINS_MAX_ALIASES + 1) {
      warn(
        lineAt(offset),
        `Jenkins refuses over ${JENKINS_MAX_ALIASES} aliases, unless CASC_YAML_MAX_ALIASES is raised.`,
      );
    }
    return anchor.tree;
  }

  function build(node: ParsedNode): Tree {
    const line = lineAt(node.range[0]);
    if (isAlias(node)) return follow(node.source, node.range[0]);
    if (isScalar(node) && node.type === 'PLAIN' && /^([^\s:]+:|-)?\u00a0/.test(node.source)) {
      throw new Refusal(
        node.range[0],
        'YAML reads the no-break space here as text. Replace it with an ordinary space.',
      );
    }
    if (isScalar(node)) return { kind: 'text', line, text: node.source };
    if (!isMap(node)) return { kind: 'list', line, items: node.items.map(convert) };
    const entries = new Map<string, Entry>();
    for (const pair of node.items) {
      const key = convert(pair.key);
      if (key.kind !== 'text')
        throw new Refusal(pair.key.range[0], 'A key must be text. Quote a value that starts with "{{".');
      const earlier = entries.get(key.text);
      if (earlier) warn(key.line, `This key is already set on line ${earlier.line}, and Jenkins keeps only the last.`);
      const value: Tree = pair.value ? convert(pair.value) : { kind: 'text', line: key.line, text: '' };
      const span: Entry['span'] = [pair.key.range[0], (pair.value ?? pair.key).range[1]];
      entries.set(key.text, { key: key.text, line: key.line, value, span });
    }
    return { kind: 'map', line, entries, flow: node.flow === true };
  }

  function convert(node: ParsedNode): Tree {
    const before = values++;
    if (node.anchor) anchors.set(node.anchor, undefined);
    const tree = build(node);
    if (isScalar(node)) values += Math.floor(node.source.length / CHARACTERS_PER_VALUE);
    const height = childrenOf(tree).reduce((most, child) => Math.max(most, 1 + (heights.get(child) ?? 0)), 0);
    heights.set(tree, height);
    if (height > MAX_DEPTH) throw new Refusal(node.range[0], TOO_DEEP);
    if (values > MAX_VALUES) throw new Refusal(node.range[0], TOO_MANY);
    if (node.anchor) anchors.set(node.anchor, { tree, values: values - before });
    return tree;
  }

  return convert(root);
}

/** Reads a file whose root is a mapping. There is no tree if a finding is an error; an empty file has an empty one. */
export function parseMapping(file: string, text: string): { tree?: Mapping; findings: Finding[] } {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const findings: Finding[] = [];
  try {
    const root = compose(text, lines);
    if (!root || (isScalar(root) && root.source === '')) {
      return { tree: { kind: 'map', line: 1, entries: new Map(), flow: false }, findings };
    }
    const tree = toTree(root, lineAt, (line, message) => findings.push(warning({ file, line }, message)));
    if (tree.kind !== 'map') throw new Refusal(root.range[0], 'The file must be a mapping of keys to values.');
    return { tree, findings };
  } catch (thrown) {
    if (!(thrown instanceof Refusal)) throw thrown;
    return { findings: [error({ file, line: lineAt(thrown.offset) }, thrown.message)] };
  }
}
