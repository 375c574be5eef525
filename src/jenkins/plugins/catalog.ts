import type { Advisory } from './advisories.ts';
import type { Release } from './release.ts';
import { compareVersions } from './version.ts';

/** What a source of plugins, be it an update site or plugin packs, offers to one core version. */
export interface Catalog {
  /** By id. A release here may still need a newer core: sites serve their oldest tier to anything older. */
  newest: ReadonlyMap<string, Release>;
  advisories: readonly Advisory[];
  /** The page that explains each deprecated plugin, by id. */
  deprecations: ReadonlyMap<string, string>;
  /** Plugins that the source lists with malformed metadata. They must not pass for withdrawn ones. */
  unreadable?: ReadonlySet<string>;
  /** For a source that holds only some plugins: a sentence on how to bring in a missing one. */
  remedy?: string;
  /** Every known release of a plugin, in any order. It may cost a large download, so it is asked last. */
  history(id: string): Promise<readonly Release[]>;
}

/** A catalog of just these releases. */
export function catalogOf(
  releases: readonly Release[],
  { advisories = [], deprecations = new Map() }: Partial<Pick<Catalog, 'advisories' | 'deprecations'>> = {},
): Catalog {
  const ascending = releases.toSorted((a, b) => compareVersions(a.version, b.version));
  return {
    newest: new Map(ascending.map((release) => [release.id, release])),
    advisories,
    deprecations,
    history: async (id) => ascending.filter((release) => release.id === id),
  };
}
