import { configMaps } from '../../kube/builtin.ts';
import { type Client, unless } from '../../kube/client.ts';
import { HALTS, haltKey, haltKeys } from '../controllers/halts.ts';
import type { Controller } from '../kinds/controller.ts';
import type { Sources } from './sources.ts';

/** The halt keys of what is due on a controller and was not its owner's doing. */
export function sharedChanges({ status: { due, desired } = {} }: Controller): string[] {
  return due && desired ? due.causes.filter((cause) => cause !== 'Edit').map((cause) => haltKey(cause, desired)) : [];
}

export async function recordHalts(
  client: Client,
  sources: Sources,
  changes: string[],
  operation: string,
): Promise<void> {
  const known = sources.halts?.() ?? {};
  const data = Object.fromEntries(changes.filter((change) => !known[change]).map((change) => [change, operation]));
  if (Object.keys(data).length === 0) return;
  const metadata = { namespace: sources.namespace, name: HALTS };
  const patched = await client.patch(configMaps, metadata, { data }).catch(unless(404));
  if (!patched) await client.create(configMaps, { metadata, data });
}

/** Forgets the halts of changes that nothing asks for any more. A profile's history counts: it may be gone back to. */
export async function pruneHalts(client: Client, sources: Sources): Promise<void> {
  const obsolete = new Set(Object.keys(sources.halts?.() ?? {}));
  if (obsolete.size === 0) return;
  for (const { status: { desired } = {} } of sources.controllers.list()) {
    for (const key of desired ? haltKeys(desired) : []) obsolete.delete(key);
  }
  for (const { status = {} } of sources.profiles.list()) {
    for (const { revision = '' } of [status, ...(status.history ?? [])]) obsolete.delete(revision);
  }
  if (obsolete.size === 0) return;
  const data = Object.fromEntries([...obsolete].map((change) => [change, null]));
  await client.patch(configMaps, { namespace: sources.namespace, name: HALTS }, { data });
}
