import type { PluginSet } from './release.ts';

/** A security warning as update sites publish it. One id may recur for several plugins. */
export interface Advisory {
  id: string;
  /** Absent when it concerns the core. */
  plugin?: string;
  message: string;
  url: string;
  /** Regular expressions, each for a whole version. */
  patterns: string[];
}

/** An advisory that applies to one installed version. */
export interface Exposure {
  id: string;
  /** Absent when it concerns the core. */
  plugin?: string;
  version: string;
  message: string;
  url: string;
}

// As in Jenkins, no pattern at all, or one that does not compile, affects every version.
function affects({ patterns }: Advisory, version: string): boolean {
  try {
    return patterns.length === 0 || patterns.some((pattern) => new RegExp(`^(?:${pattern})$`).test(version));
  } catch {
    return true;
  }
}

/** The advisories that are open on a set, the core's first. */
export function exposures({ core, plugins }: PluginSet, advisories: readonly Advisory[]): Exposure[] {
  const versions = new Map(plugins.map(({ id, version }) => [id, version]));
  const open = advisories.flatMap((advisory): Exposure[] => {
    const { id, plugin, message, url } = advisory;
    const version = plugin === undefined ? core : versions.get(plugin);
    if (version === undefined || !affects(advisory, version)) return [];
    return [{ id, ...(plugin !== undefined && { plugin }), version, message, url }];
  });
  const key = ({ plugin = '', id }: Exposure) => `${plugin} ${id}`;
  return open.sort((a, b) => (key(a) < key(b) ? -1 : 1));
}
