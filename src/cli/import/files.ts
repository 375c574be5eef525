import { basename } from 'node:path';
import { parse, type Tags } from 'yaml';
import { describeFinding } from '../../jenkins/bundles/findings.ts';
import { parseMapping } from '../../jenkins/bundles/parse.ts';
import { entriesOf } from '../../jenkins/bundles/tree.ts';
import { PluginListError } from '../../jenkins/plugins/entries.ts';
import { readPluginList } from '../../jenkins/plugins/list.ts';
import { readTextFile } from '../text-file.ts';
import { readValues } from './helm.ts';
import { type Fields, type Installation, isFields, type Note } from './installation.ts';
import { withoutSecrets } from './jcasc.ts';
import type { Withheld } from './secrets.ts';

const CHART_ROOTS =
  /^(controller|master|agent|persistence|serviceAccount|rbac|networkPolicy|(full)?nameOverride|USER-SUPPLIED VALUES)$/;
/** A bracket, or a key with something under it. */
const YAML_SHAPE = /^\{|^[\w-]+: *[[{]|^[\w-]+: *(#.*)?\n(\n| *#.*\n)*[ \t-]/m;
const JCASC_ROOTS = /^(jenkins|unclassified|credentials|security|tool|jobs|appearance)$/i;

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
  const text = await readTextFile(file);
  // A failed export leaves one, which would read as a Jenkins without plugins.
  if (text.trim() === '') throw new Error(`${file} is empty. Check the command that wrote it.`);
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
