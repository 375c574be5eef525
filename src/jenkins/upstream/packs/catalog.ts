import { type Catalog, catalogOf } from '../../plugins/catalog.ts';
import type { Release } from '../../plugins/release.ts';
import { isOlder } from '../../plugins/version.ts';
import { pinName } from './format.ts';
import type { Pack, Stock } from './stock.ts';

/** Each release once, as the pack built last describes it. */
export const releasesIn = (packs: Pack[]): Release[] => [
  ...new Map(packs.flatMap(({ plugins }) => plugins.map((release) => [pinName(release), release] as const))).values(),
];

/** What the packs offer to a core. As an update site's tiers do, packs for later cores add only to the history. */
export function packCatalog({ packs, notices }: Stock, core?: string): Catalog {
  const tier = packs.filter((pack) => core === undefined || !isOlder(core, pack.core));
  const offered = new Map(
    tier.flatMap(({ plugins, withdrawn }) => plugins.map(({ id }) => [id, !withdrawn.includes(id)])),
  );
  return {
    newest: catalogOf(releasesIn(tier).filter(({ id }) => offered.get(id))).newest,
    history: catalogOf(releasesIn(packs)).history,
    remedy: 'Upstream is off, so only plugin packs count: push one that holds it.',
    advisories: notices.advisories,
    deprecations: new Map(Object.entries(notices.deprecations)),
  };
}
