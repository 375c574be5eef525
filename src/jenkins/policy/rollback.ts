import { type Blueprint, coreOf, pluginsOf } from '../blueprints/blueprint.ts';
import { updatesBetween } from '../plugins/changes.ts';
import { lineOf } from '../plugins/core.ts';

/** Why the older blueprint may be unable to read what Jenkins has written under the newer one. */
export function mayHaveMigrated(from: Blueprint, to: Blueprint): string | undefined {
  const [before, after] = [coreOf(from), coreOf(to)];
  if (before && after ? lineOf(before) !== lineOf(after) : from.edits.image !== to.edits.image) {
    return `the core went from ${before ?? from.edits.image} to ${after ?? to.edits.image}`;
  }
  const crossing = updatesBetween(pluginsOf(from), pluginsOf(to)).find(
    ({ compatibleSince }) => compatibleSince,
  );
  return (
    crossing &&
    `${crossing.id} ${crossing.to} changed its stored configuration in ${crossing.compatibleSince}`
  );
}
