import { parseAll } from './conflicts.ts';
import type { BundleFile } from './layout.ts';
import { parseMapping } from './parse.ts';
import { entriesNamed, entriesOf } from './tree.ts';

const ROOT = 'configuration-as-code';

/**
 * Gives the text to check for one of these files. Jenkins checks a file alone, but loads it under the settings, such as
 * `deprecated: warn`, that any of them makes. Those are added at the end, where they move no line.
 */
export function withLeniencyOf(files: BundleFile[]): (file: BundleFile) => string {
  const settings = parseAll(files)
    .flatMap(({ tree }) => entriesNamed(tree, ROOT).flatMap(({ value }) => entriesOf(value)))
    .flatMap(({ key, value }) => (value.kind === 'text' ? [[key, value.text]] : []));
  return ({ name, content }) => {
    if (settings.length === 0 || entriesNamed(parseMapping(name, content).tree, ROOT).length > 0) return content;
    const longer = `${content}\n${ROOT}: ${JSON.stringify(Object.fromEntries(settings))}\n`;
    return parseMapping(name, longer).tree ? longer : content;
  };
}
