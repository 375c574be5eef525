import type { ConfigMap } from '../../kube/builtin.ts';
import { configMaps } from '../../kube/builtin.ts';
import type { Cache } from '../../kube/cache.ts';
import type { Caches } from '../../kube/caches.ts';
import { digestOf } from '../../kube/digest.ts';
import type { BlueprintRef, Due } from '../kinds/release.ts';

/**
 * Changes that halted an automatic operation, or whose operation was cancelled. Each key is a change's digest, and its
 * value names the operation. No automatic operation lets such a change out until a person removes the key.
 */
export const HALTS = 'instar-halts';

export function watchHalts(caches: Caches, namespace: string): Cache<ConfigMap> {
  return caches.watch(configMaps, { namespace, name: HALTS });
}

export function haltKey(cause: Due['causes'][number], desired: BlueprintRef): string {
  const { revision, edits, selection, settings } = desired;
  return { Advance: revision, Edit: digestOf([edits, selection]), Settings: settings }[cause];
}

/** Every key that could halt this blueprint. */
export const haltKeys = (desired: BlueprintRef): string[] =>
  (['Advance', 'Edit', 'Settings'] as const).map((cause) => haltKey(cause, desired));
