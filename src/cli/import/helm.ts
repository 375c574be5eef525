import { type PluginEntry, PluginListError } from '../../jenkins/plugins/entries.ts';
import { readPluginsTxt } from '../../jenkins/plugins/list-txt.ts';
import { chartJcasc } from './helm-jcasc.ts';
import { chartPod, type HelmRelease } from './helm-pod.ts';
import { type Fields, type Installation, isFields, type Note } from './installation.ts';
import { looksSecret, type Withheld } from './secrets.ts';
import { Values } from './values.ts';

const DEFAULT_PLUGINS = ['kubernetes', 'workflow-aggregator', 'git', 'configuration-as-code'];

/** They steer the chart's own ways of installing plugins and reloading JCasC, which Instar replaces. */
const REPLACED = [
  'installLatestPlugins',
  'installLatestSpecifiedPlugins',
  'initializeOnce',
  'overwritePlugins',
  'overwritePluginsFromImage',
  'sidecars.configAutoReload',
];

function releaseOf(values: Values, name: string): HelmRelease {
  const chart = values.text('nameOverride') ?? 'jenkins';
  return { name, fullName: values.text('fullnameOverride') ?? (name.includes(chart) ? name : `${name}-${chart}`) };
}

function imageOf(values: Values, note: Note): Pick<Installation, 'core' | 'image'> {
  // Before version 5 of the chart, `image` was the repository and `tag` stood beside it.
  const nested = isFields(values.peek('controller.image'));
  const tag = values.text(nested ? 'controller.image.tag' : 'controller.tag');
  const registry = nested ? values.text('controller.image.registry') : undefined;
  const repository = values.text(nested ? 'controller.image.repository' : 'controller.image') ?? 'jenkins/jenkins';
  const name = [registry, repository].filter(Boolean).join('/');
  const [, core, suffix] = /^(\d+\.\d+(?:\.\d+)?)(-.*)?$/.exec(tag ?? '') ?? [];
  if (/^(docker\.io\/)?jenkins\/jenkins$/.test(name)) {
    if (suffix) note(`The image's tag ends in ${suffix}. To keep that, set image.tagSuffix in ProvisioningDefaults.`);
    return { core };
  }
  const mirror = `If ${name} mirrors the stock image, set image.repository in ProvisioningDefaults`;
  if (!tag) note(`${mirror}. Otherwise set resourceOverlay.image.`);
  else
    note(
      `${mirror} and remove resourceOverlay.image, which upgrades do not change. Plugins built into it are not known.`,
    );
  return { core, image: tag && `${name}:${tag}` };
}

function pluginsOf(values: Values, note: Note): PluginEntry[] {
  const listed = (path: string, fallback: string[]): unknown[] => [values.raw(path) ?? fallback].flat().filter(Boolean);
  const lines = [
    ...listed('controller.installPlugins', DEFAULT_PLUGINS),
    ...listed('controller.additionalPlugins', []),
  ];
  const text = (line: unknown): string =>
    isFields(line) ? Object.entries(line).flat().join(':') : String(line).replaceAll('\n', ' ');
  try {
    return readPluginsTxt(lines.map(text).join('\n')).entries;
  } catch (error) {
    if (!(error instanceof PluginListError)) throw error;
    for (const { message } of error.problems)
      note(`A plugin is left out: ${message.replace(/ on line \d+/, ' earlier')}`);
    const usable = lines.filter((_, index) => !error.problems.some(({ line }) => line === index + 1));
    return readPluginsTxt(usable.map(text).join('\n')).entries;
  }
}

function javaOptsOf(values: Values, note: Note): string {
  const written = String(values.raw('controller.javaOpts') ?? '');
  if (!values.isPlain('controller.javaOpts', written)) return '';
  const flags = written.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const kept = flags.filter((flag) => {
    const [name = '', ...value] = flag.split('=');
    if (!looksSecret(name, value.join('=')) && !flag.includes('$(')) return true;
    note(
      `${name} in controller.javaOpts holds a secret or a variable, so it is left out. Set JENKINS_JAVA_OPTS in the podTemplate.`,
    );
    return false;
  });
  return kept.join(' ');
}

/** Reads the values of the official chart, for the release of that name. */
export function readValues(root: Fields, releaseName: string, withheld: Withheld, note: Note): Installation {
  const values = new Values(root, note);
  const release = releaseOf(values, releaseName);
  const persistent = values.raw('persistence.enabled') !== false;
  for (const path of REPLACED) values.raw(`controller.${path}`);
  // The claim exists, and keeps these.
  for (const path of ['size', 'storageClass', 'accessMode', 'annotations', 'labels']) values.raw(`persistence.${path}`);
  const installation: Installation = {
    ...imageOf(values, note),
    namespace: values.text('namespaceOverride'),
    taken: release.fullName,
    plugins: pluginsOf(values, note),
    jcasc: chartJcasc(values, withheld),
    claim: persistent ? (values.text('persistence.existingClaim') ?? release.fullName) : undefined,
    uriPrefix: values.text('controller.jenkinsUriPrefix'),
    javaOpts: javaOptsOf(values, note),
    podTemplate: chartPod(values, release, withheld, note),
  };
  for (const path of values.unread()) note(`${path} is not translated.`);
  return installation;
}
