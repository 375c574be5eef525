import { type Catalog, catalogOf } from '../plugins/catalog.ts';
import { withImplied } from '../plugins/detached.ts';
import { pinConflicts } from '../plugins/pins.ts';
import type { PluginSet, Release } from '../plugins/release.ts';
import { resolve } from '../plugins/resolve.ts';
import { isOlder } from '../plugins/version.ts';
import { parseAll, profileConflicts } from './conflicts.ts';
import { error, type Finding, validityOf, warning } from './findings.ts';
import { type BundleFile, WHOLE_BUNDLE } from './layout.ts';
import type { BundlePlugin } from './pins.ts';
import type { Bundle } from './read.ts';
import { entriesNamed } from './tree.ts';

export const JCASC_PLUGIN = 'configuration-as-code';

export interface PluginLock {
  /** What to install besides the revision's plugins, sorted by id. Empty if a finding is an error. */
  extras: Release[];
  findings: Finding[];
}

/** The parts of a lock that can take seconds. The operator runs them apart, and lets namespaces take turns. */
export interface CostlySteps {
  resolve: typeof resolve;
  jcascFindings(...args: Parameters<typeof jcascFindings>): Finding[] | Promise<Finding[]>;
}

/** The bundle's pins of plugins that the revision has in another version. */
export function overruledPins({ plugins }: Pick<Bundle, 'plugins'>, revision: PluginSet): Finding[] {
  return plugins
    .filter(({ id, version }) => version && revision.plugins.some((provided) => provided.id === id))
    .flatMap((plugin) => pinConflicts([plugin], revision.plugins).map(({ message }) => warning(plugin, message)));
}

/** A fresh closure, with each release of the earlier lock put back unless it would keep a plugin from loading. */
function withEarlier(core: string, fresh: Release[], earlier: Release[]): Release[] {
  const mixed = new Map([...fresh, ...earlier].map((release) => [release.id, release]));
  const unfit = new Set<string>();
  for (const { id, requiredCore, dependencies } of mixed.values()) {
    if (isOlder(core, requiredCore)) unfit.add(id);
    for (const need of dependencies) {
      const have = mixed.get(need.id);
      if (have ? isOlder(have.version, need.version) : !need.optional) unfit.add(id).add(need.id);
    }
  }
  const kept = earlier.filter(({ id }) => !unfit.has(id));
  return kept.length === earlier.length ? [...mixed.values()] : withEarlier(core, fresh, kept);
}

/**
 * Resolves a bundle's plugins on top of a revision, whose pins win. The catalog is fetched only if the revision and
 * the earlier lock are not enough. If that fails, so does this: an outage is no fault of the bundle.
 */
async function resolveExtras(
  bundle: Pick<Bundle, 'plugins' | 'jcasc'>,
  revision: PluginSet,
  earlier: readonly Release[],
  fetchCatalog: () => Promise<Catalog>,
  costly: CostlySteps,
): Promise<PluginLock> {
  const provided = new Set(revision.plugins.map(({ id }) => id));
  const isExtra = ({ id }: { id: string }): boolean => !provided.has(id);
  const findings = overruledPins(bundle, revision);

  const needsJcasc = bundle.jcasc.length > 0 && !bundle.plugins.some(({ id }) => id === JCASC_PLUGIN);
  const implied: BundlePlugin[] = needsJcasc ? [{ id: JCASC_PLUGIN, file: WHOLE_BUNDLE }] : [];
  const entries = [...bundle.plugins, ...implied].filter(isExtra);
  if (entries.length === 0) return { extras: [], findings };

  const request = { core: revision.core, entries, base: revision.plugins, known: earlier };
  const locked = earlier.filter(isExtra);
  const extrasAmong = async (plugins: Release[], from: Catalog): Promise<Release[]> =>
    (await withImplied({ core: revision.core, plugins }, from)).filter(isExtra);
  const unchanged = await resolve(request, catalogOf(locked));
  if (unchanged.ok) return { extras: await extrasAmong(unchanged.plugins, catalogOf(locked)), findings };

  const catalog = await fetchCatalog();
  // A locked plugin that upstream has since withdrawn still resolves.
  const newest = new Map([...catalogOf(locked).newest, ...catalog.newest]);
  const fresh = await costly.resolve(request, { ...catalog, newest, history: (id) => catalog.history(id) });
  if (!fresh.ok) {
    const errors = fresh.conflicts.map(({ id, chain, message }) => {
      const listed = entries.find((entry) => entry.id === chain[0]) ?? entries.find((entry) => entry.id === id);
      return error(listed ?? { file: WHOLE_BUNDLE }, message);
    });
    return { extras: [], findings: [...errors, ...findings] };
  }
  const free = locked.filter(({ id }) => !entries.some((entry) => entry.id === id && entry.version));
  const steady = await resolve(request, catalogOf(withEarlier(revision.core, fresh.plugins, free)));
  return { extras: await extrasAmong((steady.ok ? steady : fresh).plugins, catalog), findings };
}

/** The releases of JCasC that first read the root `items` as a list, and as a mapping with options. */
const ITEMS_SINCE = { list: '2111', text: '2111', map: '2117' };

const mayHaveItems = ({ content }: BundleFile): boolean => /\bitems\b/i.test(content);

function itemsTooEarly(files: BundleFile[], version: string | undefined): Finding[] {
  if (!version || !isOlder(version, ITEMS_SINCE.map)) return [];
  const advice = 'Update that plugin, or define the jobs with Job DSL, under jobs.';
  return parseAll(files.filter(mayHaveItems)).flatMap(({ name: file, tree }) =>
    entriesNamed(tree, 'items').flatMap(({ line, value }) => {
      const since = ITEMS_SINCE[value.kind];
      const message = `items needs ${JCASC_PLUGIN} ${since} or newer, but ${version} is locked. ${advice}`;
      return isOlder(version, since) ? [error({ file, line }, message)] : [];
    }),
  );
}

/** What keeps a bundle's JCasC from loading with this version of the plugin, after the profile's own. */
export function jcascFindings(
  bundle: Pick<Bundle, 'jcasc' | 'mergeStrategy'>,
  pluginVersion: string | undefined,
  profileJcasc: string | undefined,
): Finding[] {
  return [...itemsTooEarly(bundle.jcasc, pluginVersion), ...profileConflicts(bundle, profileJcasc)];
}

/** The plugins that a bundle adds to a revision, and all that can be said about it there short of asking a Jenkins. */
export async function lockPlugins(
  bundle: Pick<Bundle, 'plugins' | 'jcasc' | 'mergeStrategy'>,
  revision: PluginSet & { jcasc?: string },
  earlier: readonly Release[],
  fetchCatalog: () => Promise<Catalog>,
  costly: CostlySteps = { resolve, jcascFindings },
): Promise<PluginLock> {
  const { extras, findings } = await resolveExtras(bundle, revision, earlier, fetchCatalog, costly);
  const plugin = [...revision.plugins, ...extras].find(({ id }) => id === JCASC_PLUGIN);
  const { jcasc, mergeStrategy } = bundle;
  const needsParsing = revision.jcasc || jcasc.some(mayHaveItems);
  const faults = needsParsing
    ? await costly.jcascFindings({ jcasc, mergeStrategy }, plugin?.version, revision.jcasc)
    : [];
  return { extras: validityOf(faults) === 'broken' ? [] : extras, findings: [...faults, ...findings] };
}

/** The ids of the releases in `next` that `running` lacks, or has in another version. */
export function addedPlugins(running: readonly Release[], next: readonly Release[]): string[] {
  const versions = new Map(running.map(({ id, version }) => [id, version]));
  return next.filter(({ id, version }) => versions.get(id) !== version).map(({ id }) => id);
}
