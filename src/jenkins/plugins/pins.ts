import type { Release } from './release.ts';
import { compareVersions, isOlder } from './version.ts';

export interface PinConflict {
  id: string;
  pinned: string;
  /** The set's version of the plugin or, for one outside the set, the minimum that the set needs. */
  required: string;
  message: string;
}

function conflictOf(id: string, pinned: string, set: readonly Release[]): PinConflict | undefined {
  const provided = set.find((release) => release.id === id)?.version;
  if (provided !== undefined) {
    if (compareVersions(provided, pinned) === 0) return undefined;
    const message = `The bundle pins ${id} at ${pinned}, but the plugin set has ${provided}. Remove the pin, or change it to ${provided}.`;
    return { id, pinned, required: provided, message };
  }
  // Installing a plugin brings into force the minimums of those that depend on it optionally.
  const strictest = set
    .flatMap((dependent) => dependent.dependencies.map((dependency) => ({ dependent, ...dependency })))
    .filter((need) => need.id === id && isOlder(pinned, need.version))
    .sort((a, b) => compareVersions(b.version, a.version))[0];
  if (!strictest) return undefined;
  const { dependent, version: required } = strictest;
  const message = `The bundle pins ${id} at ${pinned}, but ${dependent.id} ${dependent.version} needs ${required} or newer. Raise the pin, or remove it.`;
  return { id, pinned, required, message };
}

/** The pins of a bundle that a plugin set contradicts. An entry without a version agrees with any set. */
export function pinConflicts(
  pins: readonly { id: string; version?: string }[],
  set: readonly Release[],
): PinConflict[] {
  return pins.flatMap(({ id, version }) => (version === undefined ? [] : (conflictOf(id, version, set) ?? [])));
}
