import { createReadStream } from 'node:fs';
import { MAX_LIST_BYTES, type PluginList, PluginListError } from '../jenkins/plugins/entries.ts';
import { readPluginsTxt } from '../jenkins/plugins/list-txt.ts';

async function readText(file: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > 2 * MAX_LIST_BYTES) break;
  }
  // Windows PowerShell's `>` writes UTF-16.
  const marked = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  return new TextDecoder(marked).decode(bytes);
}

/** Reads a plugins.txt or plugins.yaml from a file, or from standard input for `-`. */
export async function readPluginListFile(file: string): Promise<PluginList> {
  const text = await readText(file).catch((error: NodeJS.ErrnoException) => {
    throw new Error(`cannot read ${file} (${error.code}). Name a plugins.txt or plugins.yaml.`);
  });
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
