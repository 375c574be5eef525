import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeFinding, shortlist, validityOf } from '../../../src/jenkins/bundles/findings.ts';
import { readBundle } from '../../../src/jenkins/bundles/read.ts';

const said = (data) => readBundle(data).findings.map((found) => `${found.level} ${describeFinding(found)}`);
const names = (data) => readBundle(data).jcasc.map(({ name }) => name);
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const MESSAGE = 'jenkins:\n  systemMessage: hello\n';
const EXECUTORS = 'jenkins:\n  numExecutors: 0\n';

describe('versions', () => {
  const data = { 'bundle.yaml': 'version: 1.10\n', 'jenkins.yaml': MESSAGE, 'plugins.txt': '# ours\ngit:5.10\n' };

  test('a bundle has a label, files and plugins', () => {
    expect(readBundle(data)).toMatchObject({
      version: '1.10',
      jcasc: [{ name: 'jenkins.yaml', content: MESSAGE }],
      plugins: [{ id: 'git', version: '5.10', file: 'plugins.txt', line: 2 }],
      mergeStrategy: 'errorOnConflict',
      findings: [],
    });
  });

  test('a BOM, CRLF and the order of keys change nothing', () => {
    const windows = Object.entries(data).map(([name, text]) => [name, `\uFEFF${text.replaceAll('\n', '\r\n')}`]);
    expect(readBundle(Object.fromEntries(windows.reverse()))).toEqual(readBundle(data));
  });

  test('any other edit is a new version, even under the same label', () => {
    const edits = [
      data,
      { ...data, 'jenkins.yaml': EXECUTORS },
      { ...data, 'more.yaml': '' },
      { ...data, 'other.yaml': '' },
    ];
    expect(new Set(edits.map((edit) => readBundle(edit).checksum)).size).toBe(4);
  });

  test('without a label, the checksum is one', () => {
    const { version, checksum } = readBundle({ 'jenkins.yaml': MESSAGE });
    expect(version).toBe(checksum.slice(0, 8));
  });
});

describe('which file is what', () => {
  test('without a descriptor, names decide', () => {
    const data = { 'b.yml': MESSAGE, 'a.YAML': EXECUTORS, 'items.yaml': 'items: []', 'README.md': '' };
    expect(names(data)).toEqual(['a.YAML', 'b.yml']);
    expect(said(data)).toEqual(like(/^Warning README.md: /, /^Warning items.yaml: Stock Jenkins cannot apply items/));
  });

  test("a descriptor's order is kept, and what it leaves out is a warning", () => {
    const data = {
      'bundle.yaml': 'jcasc: [z.yaml, a.yaml]',
      'a.yaml': MESSAGE,
      'z.yaml': EXECUTORS,
      'm.yaml': MESSAGE,
    };
    expect(names(data)).toEqual(['z.yaml', 'a.yaml']);
    expect(said(data)).toEqual(like(/^Warning m.yaml: bundle.yaml does not list/));
  });

  test.each([
    ['casc/main.yaml', ['casc__main.yaml', 'main.yaml'], ['casc__main.yaml']],
    ['./casc/main.yaml', ['main.yaml', 'other.yaml'], ['main.yaml']],
    ['casc/', ['casc.a.yaml', 'casc-b.yaml', 'cascade.yaml'], ['casc-b.yaml', 'casc.a.yaml']],
    ['casc', ['a.yaml', 'b.yaml', 'rbac.yaml'], ['a.yaml', 'b.yaml']],
  ])('%s among %s means %s', (path, keys, expected) => {
    const files = Object.fromEntries(keys.map((key, index) => [key, `key${index}: {}`]));
    expect(names({ 'bundle.yaml': `jcasc: [${path}]`, ...files })).toEqual(expected);
  });

  test.each([
    ['jcasc:\n  - gone.yaml', /^Error bundle.yaml:2: jcasc lists gone.yaml, but/],
    ['plugins: [plugins]', /^Error bundle.yaml:1: plugins lists plugins, but/],
    ['jcasc: {a: b}', /^Error bundle.yaml:1: jcasc must list/],
    ['id: a\napiVersion: 3', /^Error bundle.yaml:2: apiVersion/],
    [`version: ${'9'.repeat(65)}`, /^Error bundle.yaml:1: version must/],
    ['jcascMergeStrategy: merge', /^Error bundle.yaml:1: jcascMergeStrategy/],
    ['jcacs: [a.yaml]', /^Warning bundle.yaml:1: jcacs is not a field/],
    ['catalog: [catalog.yaml]', /^Warning bundle.yaml:1: Stock Jenkins cannot apply catalog/],
  ])('the descriptor %j', (text, expected) => {
    expect(said({ 'bundle.yaml': text })).toEqual(like(expected));
  });
});

describe('YAML', () => {
  test.each([
    ['a:\n  password: "hunter2\n', /^Error a.yaml:\d: This is not valid YAML/],
    ['a:\n\tpassword: hunter2\n', /^Error a.yaml:2: .*spaces, not tabs/],
    ['a:\n  password: *hunter2\n', /^Error a.yaml:2: This alias/],
    ['a:\n  password: !hunter2\n', /^Error a.yaml:2: .*starts with "!"/],
    ['a:\n  password: "\\hunter2"\n', /^Error a.yaml:2: .*backslash/],
    ['a:\n  password: |hunter2\n', /^Error a.yaml:2: /],
    ['a:\n  password: {{ hunter2 }}\n', /^Error a.yaml:2: A key must be text/],
    ['a: &hunter2 [*hunter2]\n', /^Error a.yaml:1: This alias/],
    ['a: 1\n---\nb: hunter2\n', /^Error a.yaml:2: A second YAML document/],
    ['a:\n  password:\u00a0hunter2\n', /^Error a.yaml:2: .*no-break space/],
    ['- hunter2\n', /^Error a.yaml:1: The file must be a mapping/],
    ['a: hunter2\na: hunter2\n', /^Warning a.yaml:2: This key is already set on line 1/],
    [`a: &a [hunter2]\nb: [${'*a,'.repeat(51)}]`, /^Warning a.yaml:2: .*CASC_YAML_MAX_ALIASES/],
  ])('%j is reported without its values', (text, expected) => {
    expect(said({ 'a.yaml': text })).toEqual(like(expected));
    expect(said({ 'a.yaml': text })[0]).not.toContain('hunter2');
  });

  const laughs = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join('\n');
  const files = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.yaml`, `k${n}: {}`]));
  const chain = Array.from(
    { length: 40 },
    (_, n) => `k${n + 1}: &k${n + 1} ${'['.repeat(40)}*k${n}${']'.repeat(40)}`,
  ).join('\n');
  test.each([
    ['a billion laughs', { 'a.yaml': `k0: &k0 ha\n${laughs}` }, /more than 50000 keys and values/],
    [
      'a long text repeated',
      { 'a.yaml': `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(10_000)}]` },
      /more than 50000/,
    ],
    ['deep brackets', { 'a.yaml': `a: ${'['.repeat(400_000)}` }, /more than 50 levels/],
    ['deep lists', { 'a.yaml': `a:\n${'- '.repeat(200_000)}x` }, /more than 50 levels/],
    ['depth through aliases', { 'a.yaml': `k0: &k0 ha\n${chain}` }, /more than 50 levels/],
    ['a bomb as descriptor', { 'bundle.yaml': `k0: &k0 ha\n${laughs}` }, /more than 50000/],
    ['too many bytes', { 'a.yaml': `a: ${'é'.repeat(263_000)}` }, /514 KiB, and the limit is 512/],
    ['too many files', files(33), /33 JCasC files, and the limit is 32/],
  ])('%s is refused', (_, data, expected) => {
    expect(said(data)).toEqual(like(expected));
    expect(readBundle(data)).toMatchObject({ jcasc: [], findings: [{ level: 'Error' }] });
  });

  test('32 files are accepted', () => {
    expect(names(files(32))).toHaveLength(32);
  });

  test('a long list of findings is cut, errors first', () => {
    const findings = readBundle({ 'a.yaml': 'a: 1\n'.repeat(100), 'b.yaml': '[' }).findings;
    expect(findings).toHaveLength(30);
    expect(findings[0]).toMatchObject({ level: 'Error', file: 'b.yaml' });
    expect(findings[29].message).toMatch(/^71 more findings/);
    expect(shortlist(findings)).toEqual(findings);
  });

  test('no text makes it throw, and what it accepts it accepts again unchanged', () => {
    const pieces = [
      'unclassified:',
      'bundleUpdateTiming:',
      'automaticReload: true',
      'a:',
      '<<:',
      '&x ',
      '*x',
      '? ',
      '- ',
      '|+',
    ];
    const piece = fc.constantFrom(
      ...pieces,
      '\n',
      '\n  ',
      '\n    ',
      ' ',
      '{',
      '}',
      '[',
      ']',
      ',',
      '#',
      '"',
      '!!map ',
      '---',
    );
    const text = fc.array(piece, { maxLength: 24, size: 'max' }).map((parts) => parts.join(''));
    const property = fc.property(fc.constantFrom('a.yaml', 'bundle.yaml', 'plugins.yaml'), text, (name, content) => {
      for (const file of readBundle({ [name]: content }).jcasc) {
        const again = readBundle({ [file.name]: file.content });
        if (validityOf(again.findings) !== 'broken') expect([again.jcasc, again.timing]).toEqual([[file], {}]);
      }
    });
    fc.assert(property, { numRuns: 2000 });
  });
});

describe('the timing block', () => {
  test.each([
    [
      'between other keys',
      'unclassified:\n  a: &a 010\n  bundleUpdateTiming:\n    # why\n    automaticReload: true # yes\n  b: [*a, "${B}", on]\n',
      'unclassified:\n  a: &a 010\n  # Read by Instar.\n\n\n  b: [*a, "${B}", on]\n',
    ],
    [
      'alone in its section, in another case',
      `Unclassified:\n  bundleupdatetiming:\n    AutomaticReload: "True"\n${MESSAGE}`,
      `# Read by Instar.\n\n\n${MESSAGE}`,
    ],
    [
      'below a scalar that keeps its line breaks',
      'unclassified:\n  a: |+\n    text\n  bundleUpdateTiming:\n    automaticReload: yes\n',
      'unclassified:\n  a: |+\n    text\n  # Read by Instar.\n\n',
    ],
    [
      'in JSON',
      '{"unclassified": {"bundleUpdateTiming": {"automaticReload": true}, "a": 1.0}}',
      `{"unclassified": {${' '.repeat(49)}"a": 1.0}}`,
    ],
    [
      'as an alias',
      'x-t: &t {automaticReload: true}\nunclassified:\n  a: 1\n  bundleUpdateTiming: *t\n',
      'x-t: &t {automaticReload: true}\nunclassified:\n  a: 1\n  # Read by Instar.\n',
    ],
  ])('is read and cut out %s', (_, text, content) => {
    const { timing, jcasc, findings } = readBundle({ 'a.yaml': text });
    expect({ timing, jcasc, findings }).toEqual({
      timing: { automaticReload: true },
      jcasc: [{ name: 'a.yaml', content }],
      findings: [],
    });
  });

  test('a file that held nothing else does not reach Jenkins', () => {
    const bundle = readBundle({ 'a.yaml': 'unclassified:\n  bundleUpdateTiming:\n    skipNewVersions: false\n' });
    expect([bundle.timing, bundle.jcasc]).toEqual([{ skipNewVersions: false }, []]);
  });

  test.each([
    [
      'unclassified:\n  bundleUpdateTiming:\n    automaticRelaod: true',
      /^Error a.yaml:3: .*no setting automaticRelaod/,
    ],
    ['unclassified:\n  bundleUpdateTiming:\n    automaticReload: ${X}', /^Error a.yaml:3: .*must be true or false/],
    ['unclassified:\n  bundleUpdateTiming: true', /^Error a.yaml:2: .*must be a mapping/],
    [
      'a: &y no\nunclassified:\n  bundleUpdateTiming: {automaticReload: &y yes}\nb: *y',
      /^Error a.yaml:3: .*cannot be taken out/,
    ],
    ['x-u: &u {bundleUpdateTiming: {}}\nunclassified:\n  <<: *u\n  a: 1', /^Error a.yaml:1: .*cannot be taken out/],
  ])('%j is an error', (text, expected) => {
    expect(said({ 'a.yaml': text })).toEqual(like(expected));
  });
});

describe('merging files', () => {
  const override = { 'bundle.yaml': 'jcascMergeStrategy: override' };

  test('mappings merge and lists join', () => {
    expect(said({ 'a.yaml': `${MESSAGE}  nodes: [a]`, 'b.yaml': `${EXECUTORS}  nodes: [b]` })).toEqual([]);
  });

  test('a scalar set twice conflicts, even with the same value, unless the strategy is override', () => {
    const data = { 'a.yaml': MESSAGE, 'b.yaml': `\n${MESSAGE}` };
    expect(said(data)).toEqual(like(/^Error b.yaml:3: jenkins.systemMessage is also set in a.yaml \(line 2\)/));
    expect(readBundle({ ...data, ...override })).toMatchObject({ mergeStrategy: 'override', findings: [] });
  });

  test('the search for conflicts ends after a hundred', () => {
    const text = Array.from({ length: 1000 }, (_, n) => `k${n}: 1`).join('\n');
    expect(said({ 'a.yaml': text, 'b.yaml': text }).at(-1)).toMatch(/ 71 more findings/);
  });

  test('different shapes conflict under either strategy', () => {
    expect(said({ ...override, 'a.yaml': MESSAGE, 'b.yaml': 'jenkins:' })).toEqual(
      like(/^Error b.yaml:1: jenkins is a single/),
    );
  });

  test('timing settings follow the same rules', () => {
    const timing = (value) => `unclassified: {bundleUpdateTiming: {automaticReload: ${value}}}`;
    const data = { 'a.yaml': timing(true), 'b.yaml': timing(false) };
    expect(said(data)).toEqual(like(/automaticReload is also set in a.yaml/));
    expect(readBundle({ ...data, ...override }).timing).toEqual({ automaticReload: false });
  });
});

const folder = process.env.INSTAR_TEST_DATA;
describe.skipIf(!folder)('files from real projects (needs INSTAR_TEST_DATA)', () => {
  const real = (path) => readFileSync(`${folder}/jenkins/${path}`, 'utf8');

  test('every JCasC file is clean and reaches Jenkins as written', () => {
    const files = readdirSync(`${folder}/jenkins/jcasc`);
    expect(files.length).toBeGreaterThan(0);
    for (const name of files) {
      const content = real(`jcasc/${name}`);
      expect(readBundle({ [name]: content })).toMatchObject({ jcasc: [{ name, content }], findings: [] });
    }
  });

  test('a timing block in one costs no other byte or line', () => {
    const [head, tail] = real('jcasc/opensearch.yaml').split('  buildTimestamp:');
    const bundle = readBundle({
      'a.yaml': `${head}  bundleUpdateTiming:\n    rejectWarnings: true\n  buildTimestamp:${tail}`,
    });
    expect(bundle.jcasc[0].content).toBe(`${head}  # Read by Instar.\n\n  buildTimestamp:${tail}`);
    expect(bundle.timing).toEqual({ rejectWarnings: true });
  });

  test('a bundle of folders', () => {
    const data = {
      'bundle.yaml': real('bundles/eks-parent.bundle.yaml'),
      'main.yaml': real('jcasc/cloudbees-eks-main.yaml'),
      'k8s-agents.yaml': real('jcasc/cloudbees-eks-agents.yaml'),
      'plugins.yaml': real('plugin-lists/cloudbees-eks.yaml'),
      'items-folders.yaml': 'items: []',
    };
    expect(names(data)).toEqual(['k8s-agents.yaml', 'main.yaml']);
    expect(readBundle(data).plugins[0]).toMatchObject({ id: 'audit-trail', file: 'plugins.yaml', line: 2 });
    expect(said(data)).toEqual(
      like(
        /^Warning bundle.yaml:8: .* items/,
        /^Warning bundle.yaml:12: .* rbac/,
        /^Warning bundle.yaml:14: .* variables/,
      ),
    );
  });

  test('a bundle with a parent, and one of files', () => {
    const child = { 'bundle.yaml': real('bundles/eks-ha.bundle.yaml'), 'main.yaml': MESSAGE };
    expect(said(child)).toEqual(like(/^Warning bundle.yaml:5: The parent/, /^Warning bundle.yaml:11: .* variables/));
    const ops = {
      'bundle.yaml': real('bundles/ops.bundle.yaml'),
      'jenkins.yaml': real('jcasc/cloudbees-ops.yaml'),
      'plugins.yaml': 'plugins: []',
    };
    expect(said(ops)).toEqual(like(/^Warning bundle.yaml:11: .* items/));
  });

  test('two projects that both set numExecutors conflict', () => {
    const data = { 'a.yaml': real('jcasc/demo-jenkins.yaml'), 'b.yaml': real('jcasc/cloudbees-ops.yaml') };
    expect(said(data)).toEqual(
      like(/^Error b.yaml:10: jenkins.systemMessage /, /^Error b.yaml:11: jenkins.numExecutors /),
    );
  });
});
