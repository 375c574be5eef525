import { type PluginList, PluginListError } from '../jenkins/plugins/entries.ts';
import { readPluginsTxt } from '../jenkins/plugins/list-txt.ts';
import { readTextFile } from './text-file.ts';

/** Reads a plugins.txt or plugins.yaml from a file, or from standard input for `-`. */
export async function readPluginListFile(file: string): Promise<PluginList> {
  const text = await readTextFile(file);
  const isYaml = /\.ya?ml$/i.test(file) || /^(plugins|core):\s*(#|\[|$)/m.test(text);
  try {
    // The YAML library is loaded only for YAML.
    return isYaml ? (await import('../jenkins/plugins/list-yaml.ts')).readPluginsYaml(text) : readPluginsTxt(text);
  } catch (error) {
    throw error instanceof PluginListError
      ? new Error(`${file} is not a usable plugin list:\n${error.message}`)
      : error;
  }
}
