import { profiles } from '../../jenkins/kinds/profile.ts';
import type { PluginEntry } from '../../jenkins/plugins/entries.ts';
import { compareVersions, isOlder } from '../../jenkins/plugins/version.ts';
import { parseRevision, type Revision, revisionName } from '../../jenkins/profiles/revision.ts';
import { configMaps } from '../../kube/builtin.ts';
import type { Client } from '../../kube/client.ts';
import type { Installation, Note } from './installation.ts';

export interface ExistingProfile {
  name: string;
  version: string;
  revision: Revision;
}

export async function readProfile(client: Client, name: string, operatorNamespace: string): Promise<ExistingProfile> {
  const profile = await client.get(profiles, { name });
  if (!profile) throw new Error(`There is no profile ${name}. List them with "kubectl get jenkinsversionprofiles".`);
  const digest = profile.status?.revision;
  if (!digest) throw new Error(`The profile ${name} has no revision yet. Its Ready condition says why.`);
  const stored = await client.get(configMaps, { namespace: operatorNamespace, name: revisionName(digest) });
  const revision = stored && parseRevision(stored.data ?? {}, stored);
  if (!revision) throw new Error(`The revision of ${name} is not in ${operatorNamespace}. Set --operator-namespace.`);
  return { name, version: profile.spec.version, revision };
}

/** The plugins that the bundle must add to the profile's. */
export function beyondProfile(
  { core, plugins = [] }: Installation,
  { name, revision }: ExistingProfile,
  note: Note,
): PluginEntry[] {
  if (core && isOlder(revision.core, core)) {
    throw new Error(
      `${name} runs Jenkins ${revision.core}, which cannot safely open a home of ${core}. Choose a newer profile.`,
    );
  }
  if (core && core !== revision.core)
    note(`${name} upgrades Jenkins from ${core} to ${revision.core}. Going back then needs a snapshot of the volume.`);
  const provided = new Map(revision.plugins.map(({ id, version }) => [id, version]));
  for (const { id, version } of plugins) {
    const offered = provided.get(id);
    const order = version && offered ? compareVersions(offered, version) : 0;
    if (order !== 0) note(`${name} ${order < 0 ? 'DOWNGRADES' : 'upgrades'} ${id} from ${version} to ${offered}.`);
  }
  return plugins.filter(({ id }) => !provided.has(id));
}
