import type { PluginList } from './entries.ts';
import { readPluginsTxt } from './list-txt.ts';
import { readPluginsYaml } from './list-yaml.ts';

/** Reads a list in the format that its file name gives. Throws a PluginListError. */
export const readPluginList = (fileName: string, text: string): PluginList =>
  /\.ya?ml$/i.test(fileName) ? readPluginsYaml(text) : readPluginsTxt(text);
