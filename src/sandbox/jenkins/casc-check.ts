import { ATTRIBUTES, DEPRECATED, IMPLEMENTATIONS, INTEGERS, type Names, OBSOLETE_NAMES, ROOTS } from './casc-schema.ts';
import { ConfiguratorError, isMapping, type Mapping, type Value } from './casc-sources.ts';

export interface Warning {
  path: string[];
  message: string;
}

/** JCasC's dry run: it throws at the first error, and calls no setter. */
export function dryRun(document: Mapping, plugins: ReadonlyMap<string, string>): Warning[] {
  const knows = (names: Names, name: string) => {
    const plugin = names.get(name.toLowerCase());
    return plugin === '' || (plugin !== undefined && plugins.has(plugin));
  };
  const roots = Object.entries(document).filter(([root]) => !root.startsWith('x-'));
  const strangers = roots.map(([root]) => root).filter((root) => !knows(ROOTS, root));
  if (strangers.length > 0) {
    throw new ConfiguratorError(`No configurator for the following root elements: ${strangers.join(', ')}`);
  }

  const leniency = document['configuration-as-code'];
  const warnings: Warning[] = [];
  const object = (kind: 'unknown' | 'deprecated', warning: Warning) => {
    if (!isMapping(leniency) || leniency[kind] !== 'warn') throw new ConfiguratorError(warning.message);
    warnings.push(warning);
  };

  for (const [root, attributes] of roots) {
    const names = ATTRIBUTES.get(root.toLowerCase());
    if (!names || !attributes) continue;
    if (!isMapping(attributes)) throw new ConfiguratorError(`Item isn't a Mapping: ${root}`);
    for (const [name, value] of Object.entries(attributes)) {
      const path = [root, name];
      const key = name.toLowerCase();
      if (!knows(names, name)) {
        object('unknown', { path, message: `Invalid configuration elements for type: ${root} : ${name}.` });
      } else if (DEPRECATED.has(key)) {
        object('deprecated', { path, message: `'${name}' is deprecated` });
      } else if (OBSOLETE_NAMES.has(key)) {
        const message = `'${name}' is an obsolete attribute name, please use '${OBSOLETE_NAMES.get(key)}'`;
        warnings.push({ path, message });
      } else if (INTEGERS.has(key) && !/^-?\d+$/.test(String(value))) {
        throw new ConfiguratorError(`${root}: error configuring '${name}': For input string: "${value}"`);
      }
      const implementations = IMPLEMENTATIONS.get(key);
      const missing = implementations && symbolsIn(value).find((symbol) => !knows(implementations, symbol));
      if (missing) throw new ConfiguratorError(`No ${name} implementation found for ${missing}`);
    }
  }
  return warnings;
}

function symbolsIn(value: Value): string[] {
  if (Array.isArray(value)) return value.flatMap(symbolsIn);
  return isMapping(value) ? Object.keys(value) : [value];
}
