import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { parse, type Tags } from 'yaml';
import { describeFinding } from '../../jenkins/bundles/findings.ts';
import { normalise } from '../../jenkins/bundles/layout.ts';
import { parseMapping } from '../../jenkins/bundles/parse.ts';
import { entriesOf } from '../../jenkins/bundles/tree.ts';
import { PluginListError } from '../../jenkins/plugins/entries.ts';
import { readPluginList } from '../../jenkins/plugins/list.ts';
import { readValues } from './helm.ts';
import { type Fields, type Installation, isFields, type Note } from './installation.ts';
import { withoutSecrets } from './jcasc.ts';
import type { Withheld } from './secrets.ts';

const MAX_BYTES = 1024 * 1024;
const CHART_ROOTS =
  /^(controller|master|agent|persistence|serviceAccount|rbac|networkPolicy|(full)?nameOverride|USER-SUPPLIED VALUES)$/;
/** A bracket, or a key with something under it. */
const YAML_SHAPE = /^\{|^[\w-]+: *[[{]|^[\w-]+: *(#.*)?\n(\n| *#.*\n)*[ \t-]/m;
const JCASC_ROOTS = /^(jenkins|unclassified|credentials|security|tool|jobs|appearance)$/i;

async function readText(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
  }
  const bytes = Buffer.concat(chunks);
  const encoding = ['utf-16le', 'utf-16be'][['fffe', 'feff'].indexOf(bytes.toString('hex', 0, 2))];
  return normalise(new TextDecoder(encoding).decode(bytes));
}

function readList(file: string, format: 'txt' | 'yaml', text: string): Installation {
  try {
    return { plugins: readPluginList(`plugins.${format}`, text).entries };
  } catch (error) {
    throw error instanceof PluginListError
      ? new Error(`cannot import the plugins of ${file}:\n${error.message}`)
      : error;
  }
}

/** As Helm reads them, except that an unquoted 2.540 stays text. */
function parseValues(text: string): Fields {
  const customTags = (tags: Tags): Tags =>
    tags.filter((tag) => typeof tag === 'string' || !/:(float|timestamp)$/.test(tag.tag));
  // parseMapping has already limited the aliases.
  return parse(text, { version: '1.1', customTags, uniqueKeys: false, maxAliasCount: -1, logLevel: 'error' });
}

/** Reads a plugin list, chart values or JCasC. The content tells which, as a pipe has no name. */
export async function readFile(file: string, release: string, withheld: Withheld, note: Note): Promise<Installation> {
  const text = await readText(file).catch((error: NodeJS.ErrnoException) => {
    throw new Error(`cannot read ${file} (${error.code ?? error.message}). Check that it is the right file.`);
  });
  const isYaml = /\.(ya?ml|json)$/i.test(file) || (!/\.txt$/i.test(file) && YAML_SHAPE.test(text));
  if (!isYaml) return readList(file, 'txt', text);

  const { tree, findings } = parseMapping(file, text);
  if (!tree) throw new Error(findings.map(describeFinding).join('\n'));
  const roots = entriesOf(tree);
  const has = (pattern: RegExp, entries = roots): boolean => entries.some(({ key }) => pattern.test(key));
  if (has(/^(plugins|core)$/)) return readList(file, 'yaml', text);

  // Under an umbrella chart, the values are one level down.
  const nested = has(/^controller$/, entriesOf(tree.entries.get('jenkins')?.value));
  if (nested || has(CHART_ROOTS)) {
    if (has(/^master$/)) throw new Error(`${file} is for a chart older than 3.0. Rename master to controller.`);
    const values = parseValues(text);
    return readValues(nested && isFields(values.jenkins) ? values.jenkins : values, release, withheld, note);
  }
  if (!has(JCASC_ROOTS)) throw new Error(`${file} is not a plugin list, values of the Jenkins chart, or JCasC.`);
  const name = basename(file)
    .replace(/\.\w+$/, '')
    .replace(/[^\w.-]+|^-$/g, '_');
  return { jcasc: [withoutSecrets({ name: `${name}.yaml`, content: text }, file, withheld)] };
}
