import { normalise } from '../../text/encoding.ts';
import { type Descriptor, type Listing, readDescriptor, SECTIONS, type Section } from './descriptor.ts';
import { error, type Finding, validityOf, warning } from './findings.ts';

/** Half of what a ConfigMap holds: the accepted copy is stored in one, beside its plugin lock. */
const MAX_BYTES = 512 * 1024;
const MAX_FILES = 128;
const MAX_JCASC_FILES = 32;

/** Stands for the file in a finding about the bundle as a whole. */
export const WHOLE_BUNDLE = '(bundle)';

export interface BundleFile {
  name: string;
  content: string;
}

/** Which key of the ConfigMap is what. */
export interface Layout extends Pick<Descriptor, 'version' | 'mergeStrategy' | 'findings'> {
  jcasc: BundleFile[];
  pluginLists: BundleFile[];
}

const CUSTOMARY: Record<Section, RegExp> = {
  plugins: /^plugins\.(txt|ya?ml)$/i,
  items: /^items\.ya?ml$/i,
  rbac: /^rbac\.ya?ml$/i,
  variables: /^variables\.ya?ml$/i,
  catalog: /^(plugin-)?catalog\.ya?ml$/i,
  jcasc: /\.ya?ml$/i,
};

const INSTEAD: Partial<Record<Section, string>> = {
  items: 'Define jobs with Job DSL, under jobs in a JCasC file.',
  rbac: 'Set jenkins.authorizationStrategy in a JCasC file.',
  variables: "Set them as environment variables in the Controller's podTemplate.",
  catalog: 'Pin versions in the plugin list.',
};

const customarySection = (name: string): Section | undefined =>
  SECTIONS.find((section) => CUSTOMARY[section].test(name));

/** A key cannot hold a slash, so `.`, `-` or `_` stands for it; `kubectl create configmap` keeps only the base name. */
function keysFor({ path, section }: Listing, keys: string[]): string[] {
  const parts = path.split('/').filter((part) => part !== '' && part !== '.');
  const flat = (name: string): string => name.replace(/[._-]+/g, '.');
  const wanted = flat(parts.join('.'));
  const readable = (key: string): boolean => (section === 'plugins' ? /\.(ya?ml|txt)$/i : CUSTOMARY.jcasc).test(key);
  const guesses: ((key: string) => boolean)[] = [
    (key) => key === path,
    (key) => flat(key) === wanted,
    (key) => key === parts.at(-1),
    (key) => flat(key).startsWith(`${wanted}.`) && readable(key),
    (key) => !/\.(ya?ml|txt)$/i.test(path) && customarySection(key) === section,
  ];
  return guesses.map((guess) => keys.filter(guess)).find((found) => found.length > 0) ?? [];
}

function assignListed(file: string, listings: Listing[], keys: string[], findings: Finding[]): Map<string, Section> {
  const assigned = new Map<string, Section>();
  // JCasC comes last, because its folders take whatever YAML is left.
  for (const listing of SECTIONS.flatMap((section) => listings.filter((listed) => listed.section === section))) {
    const { section, path, line } = listing;
    const found = keysFor(listing, keys);
    for (const key of found) if (!assigned.has(key)) assigned.set(key, section);
    if (INSTEAD[section]) findings.push(notApplied({ file, line }, section));
    else if (found.length === 0) {
      findings.push(
        error({ file, line }, `${section} lists ${path}, but the ConfigMap has no such key. Add it, or unlist it.`),
      );
    }
  }
  for (const key of keys.filter((name) => !assigned.has(name))) {
    findings.push(
      warning({ file: key }, `${file} does not list this file, so it is not applied. List it, or remove it.`),
    );
  }
  return assigned;
}

function assignByName(keys: string[], findings: Finding[]): Map<string, Section> {
  const assigned = new Map<string, Section>();
  for (const file of keys) {
    const section = customarySection(file);
    if (section) assigned.set(file, section);
    else
      findings.push(
        warning({ file }, 'This file is neither YAML nor plugins.txt, so it is not applied. Rename or remove it.'),
      );
    if (section && INSTEAD[section]) findings.push(notApplied({ file }, section));
  }
  return assigned;
}

function notApplied(place: { file: string; line?: number }, section: Section): Finding {
  return warning(place, `Stock Jenkins cannot apply ${section}, so this part is left out. ${INSTEAD[section]}`);
}

function refusal(message: string): Layout {
  return {
    mergeStrategy: 'errorOnConflict',
    jcasc: [],
    pluginLists: [],
    findings: [error({ file: WHOLE_BUNDLE }, message)],
  };
}

export function layOut(data: Record<string, string>): Layout {
  const texts = new Map(Object.entries(data).map(([name, text]) => [name, normalise(text)]));
  const bytes = [...texts.values()].reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes > MAX_BYTES) {
    return refusal(
      `It holds ${Math.ceil(bytes / 1024)} KiB, and the limit is ${MAX_BYTES / 1024}. Move long scripts to a repository.`,
    );
  }
  if (texts.size > MAX_FILES) return refusal(`It has ${texts.size} files, and the limit is ${MAX_FILES}. Join some.`);

  const names = [...texts.keys()].sort();
  const file = names.find((name) => /^bundle\.ya?ml$/i.test(name)) ?? '';
  const { listings, ...descriptor } = readDescriptor(file, texts.get(file) ?? '');
  const { findings } = descriptor;
  if (validityOf(findings) === 'broken') return { ...descriptor, jcasc: [], pluginLists: [] };
  if (listings && listings.length > MAX_FILES)
    return refusal(`${file} lists more than ${MAX_FILES} names. List folders instead.`);

  const keys = names.filter((name) => name !== file);
  const assigned = listings ? assignListed(file, listings, keys, findings) : assignByName(keys, findings);
  const filesOf = (wanted: Section): BundleFile[] =>
    [...assigned]
      .filter(([, section]) => section === wanted)
      .map(([name]) => ({ name, content: texts.get(name) ?? '' }));
  const jcasc = filesOf('jcasc');
  if (jcasc.length > MAX_JCASC_FILES) {
    return refusal(`It has ${jcasc.length} JCasC files, and the limit is ${MAX_JCASC_FILES}. Join some.`);
  }
  return { ...descriptor, jcasc, pluginLists: filesOf('plugins') };
}
