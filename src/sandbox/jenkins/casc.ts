import { stringify } from 'yaml';
import { dryRun } from './casc-check.ts';
import {
  ConfiguratorError,
  interpolate,
  isMapping,
  type Mapping,
  mergeMappings,
  mergeSources,
  parseSource,
  type Value,
} from './casc-sources.ts';
import type { Container, Home } from './container.ts';

/** The Configuration as Code plugin. Its methods throw `ConfiguratorError`. */
export class ConfigurationAsCode {
  constructor(
    private readonly container: Container,
    private readonly home: Home,
    private readonly plugins: ReadonlyMap<string, string>,
    private readonly failsToApply: (document: Mapping) => boolean,
  ) {}

  check(yaml: string): { line: number; message: string }[] {
    const source = parseSource('the request', yaml);
    const warnings = dryRun(this.#interpolate(source.root), this.plugins);
    return warnings.map(({ path, message }) => ({ line: source.lineOf(path), message }));
  }

  /** Reads the files as they are mounted now, and applies them. */
  load(): void {
    const { env, readFile } = this.container;
    const paths = (env.CASC_JENKINS_CONFIG ?? '').split(',').filter(Boolean);
    const sources = paths.map((path) => {
      const text = readFile(path.trim());
      if (text === undefined) throw new ConfiguratorError(`Invalid configuration: '${path}' isn't a valid path.`);
      return parseSource(path, text);
    });
    const document = this.#interpolate(mergeSources(sources, env.CASC_MERGE_STRATEGY === 'override'));
    dryRun(document, this.plugins);
    this.#apply(document);
  }

  export(): string {
    const options = { indentSeq: false, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' } as const;
    return stringify(this.home.settings, { ...options, sortMapEntries: true });
  }

  /** There is no rollback. The stand-in shows the worst case: all is set but the one attribute that fails. */
  #apply(document: Mapping): void {
    const entries = Object.entries(document).filter(([root, value]) => value && !root.startsWith('x-'));
    const roots: Mapping = Object.fromEntries(
      entries.map(([root, value]) => [root.replace(/^jenkins$/i, 'jenkins'), value]),
    );
    const jenkins = isMapping(roots.jenkins) ? roots.jenkins : {};
    // A setter's own objection, which no dry run can find.
    const negative = Number(jenkins.numExecutors) < 0;
    if (negative) delete jenkins.numExecutors;

    const before = this.home.settings;
    this.home.settings = {
      ...mergeMappings(before, roots, keepDeletedKeys),
      jenkins: { ...(isMapping(before.jenkins) && before.jenkins), ...jenkins },
    };
    this.home.security.configure(jenkins);
    if (negative) throw new ConfiguratorError('jenkins: Failed to set attribute numExecutors');
    if (this.failsToApply(document)) throw new ConfiguratorError('Failed to set an attribute');
  }

  #interpolate(document: Mapping): Mapping {
    const { env, readFile } = this.container;
    const lookUp = (name: string) =>
      name.startsWith('readFile:')
        ? readFile(name.slice('readFile:'.length))
        : (readFile(`${env.SECRETS ?? '/run/secrets'}/${name}`)?.trim() ?? env[name]);
    return interpolate(document, lookUp) as Mapping;
  }
}

function keepDeletedKeys(before: Value, now: Value): Value {
  return isMapping(before) && isMapping(now) ? mergeMappings(before, now, keepDeletedKeys) : now;
}
