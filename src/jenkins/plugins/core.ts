import type { Release } from './release.ts';
import { compareVersions, isOlder } from './version.ts';

/** `2.528.3` (an LTS patch) or `2.540` (a weekly, and also how an LTS line is written). */
export const isCoreVersion = (text: string): boolean => /^\d{1,4}\.\d{1,4}(\.\d{1,4})?$/.test(text);

export const isLtsPatch = (text: string): boolean => isCoreVersion(text) && text.split('.').length === 3;

/** `2.528` for `2.528.3`. */
export const lineOf = (core: string): string => core.split('.', 2).join('.');

/** The newest LTS patch of each line among these versions, oldest line first. */
export function newestPatches(versions: Iterable<string>): Map<string, string> {
  const patches = [...versions].filter(isLtsPatch).sort(compareVersions);
  return new Map(patches.map((patch) => [lineOf(patch), patch]));
}

/** The plugins that would refuse to load on this core. */
export const needingNewerCore = (core: string, plugins: readonly Release[]): Release[] =>
  plugins.filter((plugin) => isOlder(core, plugin.requiredCore));
