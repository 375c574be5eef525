import { isOlder } from '../../jenkins/plugins/version.ts';

export interface InstalledPlugin {
  id: string;
  version: string;
  requiredCore?: string;
  dependencies: { id: string; version: string; optional: boolean }[];
}

/** The plugins that core accepts at boot. It starts without the others, and without whatever needs them. */
export function loadPlugins(core: string, installed: InstalledPlugin[]): InstalledPlugin[] {
  const versions = new Map(installed.map(({ id, version }) => [id, version]));
  const loaded = installed.filter(
    ({ requiredCore, dependencies }) =>
      !(requiredCore && isOlder(core, requiredCore)) &&
      dependencies.every(({ id, version, optional }) => {
        const present = versions.get(id);
        return present === undefined ? optional : !isOlder(present, version);
      }),
  );
  return loaded.length === installed.length ? loaded : loadPlugins(core, loaded);
}
