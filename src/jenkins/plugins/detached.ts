import type { Catalog } from './catalog.ts';
import type { PluginSet, Release } from './release.ts';
import { resolve } from './resolve.ts';
import { compareVersions, isOlder } from './version.ts';

/** The plugins that the war carries since they were split from the core, each with the last core that held it. */
const DETACHED = {
  mailer: '1.493',
  'matrix-auth': '1.535',
  'antisamy-markup-formatter': '1.553',
  'matrix-project': '1.561',
  junit: '1.577',
  'bouncycastle-api': '2.16',
  'command-launcher': '2.86',
  'jdk-tool': '2.112',
  jaxb: '2.163',
  'trilead-api': '2.184',
  sshd: '2.281',
  'javax-activation-api': '2.330',
  'javax-mail-api': '2.330',
  'instance-identity': '2.356',
};

/** What Jenkins loads from its war, unless it is installed, since one of these plugins is built for so old a core. */
export function impliedBy(plugins: readonly Pick<Release, 'requiredCore'>[]): string[] {
  const [oldest] = [...new Set(plugins.flatMap(({ requiredCore }) => requiredCore || []))].sort(compareVersions);
  return Object.entries(DETACHED)
    .filter(([, split]) => oldest && !isOlder(split, oldest))
    .map(([id]) => id);
}

/** Adds the implied plugins, so that they are locked and updated like any other. Nothing that is there moves. */
export async function withImplied({ core, plugins }: PluginSet, catalog: Catalog): Promise<Release[]> {
  let locked = [...plugins];
  for (const id of impliedBy(plugins)) {
    if (locked.some((release) => release.id === id) || !catalog.newest.has(id)) continue;
    const result = await resolve({ core, entries: [{ id }], base: locked }, catalog);
    if (result.ok) locked = result.plugins;
  }
  return locked;
}
