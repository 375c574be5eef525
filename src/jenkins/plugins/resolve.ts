import type { Catalog } from './catalog.ts';
import { type Conflict, conflictsOf } from './conflicts.ts';
import { byId, type Release } from './release.ts';
import { type ResolveRequest, Search } from './search.ts';

export type { Conflict, ResolveRequest };

export type Resolution =
  | {
      ok: true;
      /** The whole closure, sorted by id, the base included. */
      plugins: Release[];
      /** Plugins that fell back from their newest release. */
      fallbacks: { id: string; version: string; newest: string }[];
    }
  | { ok: false; conflicts: Conflict[] };

const MAX_ATTEMPTS = 16;

function closureOf(search: Search): Resolution {
  const plugins = [...search.present].flatMap((id) => search.choices.get(id)?.release ?? []).sort(byId);
  const fallbacks = plugins.flatMap(({ id, version }) => {
    const newest = search.choices.get(id)?.rejected[0]?.release.version;
    return newest === undefined ? [] : [{ id, version, newest }];
  });
  return { ok: true, plugins, fallbacks };
}

/** The newest closure of a list that loads on a core. Rejects only when the catalog's history cannot be had. */
export async function resolve(request: ResolveRequest, catalog: Catalog): Promise<Resolution> {
  const attempts = new Map<string, string[]>([['', []]]);
  let firstConflicts: Conflict[] | undefined;
  for (const without of attempts.values()) {
    const search = new Search(request, catalog, without);
    await search.run();
    const conflicts = conflictsOf(search);
    if (conflicts.length === 0) return closureOf(search);
    firstConflicts ??= conflicts;
    for (const id of search.contested()) {
      const more = [...without, id].sort();
      if (attempts.size < MAX_ATTEMPTS) attempts.set(more.join(), more);
    }
  }
  return { ok: false, conflicts: firstConflicts ?? [] };
}

/** One conflict a line. */
export const describeConflicts = (conflicts: readonly Conflict[]): string =>
  conflicts.map(({ line, message }) => (line === undefined ? message : `line ${line}: ${message}`)).join('\n');
