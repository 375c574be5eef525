import { Document, parseDocument, stringify } from 'yaml';
import type { BundleFile } from '../../jenkins/bundles/layout.ts';
import { parseMapping } from '../../jenkins/bundles/parse.ts';
import { entriesNamed, type Tree } from '../../jenkins/bundles/tree.ts';
import { isEmpty, isFields } from './installation.ts';
import { withoutSecrets } from './jcasc.ts';
import type { Withheld } from './secrets.ts';
import type { Values } from './values.ts';

/** Values under `controller` that the chart turns into JCasC, and where they go. */
const SETTINGS = {
  numExecutors: 'jenkins.numExecutors',
  executorMode: 'jenkins.mode',
  disableRememberMe: 'jenkins.disableRememberMe',
  customJenkinsLabels: 'jenkins.labelString',
  'JCasC.securityRealm': 'jenkins.securityRealm',
  'JCasC.authorizationStrategy': 'jenkins.authorizationStrategy',
  'JCasC.security': 'security',
  jenkinsUrl: 'unclassified.location.url',
  jenkinsAdminEmail: 'unclassified.location.adminAddress',
};

function isSet(path: string[], files: BundleFile[]): boolean {
  const at = (tree: Tree | undefined, key: string): Tree | undefined => entriesNamed(tree, key)[0]?.value;
  return files.some(({ name, content }) => path.reduce(at, parseMapping(name, content).tree));
}

/** The YAML text of one value, by where it goes in JCasC. */
function placesOf(target: string, written: unknown): [string, string][] {
  // The chart takes these two as YAML text.
  if (typeof written === 'string' && /securityRealm|authorizationStrategy/.test(target)) return [[target, written]];
  if (target === 'security' && isFields(written)) {
    return Object.entries(written).map(([name, part]) => [`security.${name}`, stringify(part)]);
  }
  return [[target, stringify(Array.isArray(written) ? written.join(' ') : written)]];
}

function settingsFile(values: Values, scripts: BundleFile[]): string | undefined {
  const document = new Document({}, { schema: 'failsafe' });
  for (const [key, target] of Object.entries(SETTINGS)) {
    const path = `controller.${key}`;
    const written = values.raw(path);
    if (isEmpty(written) || !values.isPlain(path, written)) continue;
    for (const [place, text] of placesOf(target, written)) {
      const { contents, errors } = parseDocument(text, { schema: 'failsafe' });
      if (errors.length > 0) throw new Error(`${path} is not valid YAML. Check its indentation and quotes.`);
      // As in the chart, a script overrules a setting.
      if (!isSet(place.split('.'), scripts)) document.setIn(place.split('.'), contents);
    }
  }
  return isEmpty(document.toJS()) ? undefined : document.toString();
}

export function chartJcasc(values: Values, withheld: Withheld): BundleFile[] {
  const written = values.raw('controller.JCasC.configScripts');
  const scripts = Object.entries(isFields(written) ? written : {}).flatMap(([key, content]) => {
    const path = `controller.JCasC.configScripts.${key}`;
    if (isEmpty(content) || !values.isPlain(path, content)) return [];
    if (typeof content !== 'string') throw new Error(`${path} must be text. Start it with "|".`);
    return [withoutSecrets({ name: `${key}.yaml`, content }, path, withheld)];
  });
  const content = values.raw('controller.JCasC.defaultConfig') === false ? undefined : settingsFile(values, scripts);
  if (!content) return scripts;
  return [
    withoutSecrets({ name: 'chart-settings.yaml', content }, 'the settings under controller.JCasC', withheld),
    ...scripts,
  ];
}
