import { type Exposure, exposures, isSameAdvisory } from './advisories.ts';
import type { Catalog } from './catalog.ts';
import type { PluginSet, Release } from './release.ts';
import { isOlder } from './version.ts';

export interface PluginUpdate {
  id: string;
  from: string;
  to: string;
  /** Set when the update crosses this version, and so may rewrite stored configuration. */
  compatibleSince?: string;
}

export interface Changes {
  added: { id: string; version: string }[];
  /** Every plugin whose version differs, in either direction. */
  updated: PluginUpdate[];
  removed: { id: string; version: string }[];
  /** Kept, although the catalog no longer offers them. */
  withdrawn: { id: string; version: string }[];
  deprecated: { id: string; url: string }[];
  advisoriesFixed: Exposure[];
  advisoriesRemaining: Exposure[];
}

const pinOf = ({ id, version }: Release) => ({ id, version });

function updateOf(from: string, { id, version: to, compatibleSince }: Release): PluginUpdate {
  const crosses = compatibleSince !== undefined && isOlder(from, compatibleSince) && !isOlder(to, compatibleSince);
  return { id, from, to, ...(crosses && { compatibleSince }) };
}

export function updatesBetween(before: readonly Release[], after: readonly Release[]): PluginUpdate[] {
  const had = new Map(before.map(({ id, version }) => [id, version]));
  return after.flatMap((release) => {
    const from = had.get(release.id);
    return from === undefined || from === release.version ? [] : [updateOf(from, release)];
  });
}

/** What moving from one set to another changes. Both are judged by today's advisories. */
export function changesBetween(before: PluginSet, after: PluginSet, catalog: Catalog): Changes {
  const had = new Set(before.plugins.map(({ id }) => id));
  const has = new Set(after.plugins.map(({ id }) => id));
  const remaining = exposures(after, catalog.advisories);
  const remains = (exposure: Exposure) => remaining.some((open) => isSameAdvisory(open, exposure));
  return {
    added: after.plugins.filter(({ id }) => !had.has(id)).map(pinOf),
    updated: updatesBetween(before.plugins, after.plugins),
    removed: before.plugins.filter(({ id }) => !has.has(id)).map(pinOf),
    withdrawn: after.plugins.filter(({ id }) => !catalog.newest.has(id) && !catalog.unreadable?.has(id)).map(pinOf),
    deprecated: after.plugins.flatMap(({ id }) => {
      const url = catalog.deprecations.get(id);
      return url === undefined ? [] : [{ id, url }];
    }),
    advisoriesFixed: exposures(before, catalog.advisories).filter((exposure) => !remains(exposure)),
    advisoriesRemaining: remaining,
  };
}

/** Whether the core gets older, or else every plugin that moves does. */
export function isStepBack(from: PluginSet, to: PluginSet): boolean {
  if (from.core !== to.core) return isOlder(to.core, from.core);
  const updated = updatesBetween(from.plugins, to.plugins);
  return updated.length > 0 && updated.every((each) => isOlder(each.to, each.from));
}
