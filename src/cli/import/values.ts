import { type Fields, isEmpty, isFields, type Note } from './installation.ts';
import { holdsSecret } from './secrets.ts';

/** A chart's values, which remember what was read, so that the rest can be listed as not translated. */
export class Values {
  readonly #root: Fields;
  readonly #note: Note;
  readonly #read = new Set<string>();

  constructor(root: Fields, note: Note) {
    this.#root = root;
    this.#note = note;
  }

  peek(path: string): unknown {
    return path.split('.').reduce<unknown>((value, key) => (isFields(value) ? value[key] : undefined), this.#root);
  }

  /** As it was written: the caller sees to its secrets and templates. */
  raw(path: string): unknown {
    this.#read.add(path);
    return this.peek(path);
  }

  /** A value that is safe to print as it is. */
  take(path: string, convert = (value: unknown) => value): unknown {
    const written = this.raw(path);
    if (isEmpty(written)) return undefined;
    if (!this.isPlain(path, written)) return undefined;
    const value = convert(written);
    if (!holdsSecret(value)) return value;
    this.#note(`${path} seems to hold a secret, so it is left out. Add it by hand.`);
    return undefined;
  }

  text(path: string): string | undefined {
    const value = this.take(path);
    if (typeof value === 'object') throw new Error(`${path} must be a single value.`);
    return value === undefined ? undefined : String(value);
  }

  list(path: string, convert?: (value: unknown) => unknown): unknown[] {
    const value = this.take(path, convert) || [];
    if (!Array.isArray(value)) throw new Error(`${path} must be a list.`);
    return value;
  }

  fields(path: string): Fields {
    const value = this.take(path) ?? {};
    if (!isFields(value)) throw new Error(`${path} must be a mapping.`);
    return value;
  }

  isPlain(path: string, value: unknown): boolean {
    if (!JSON.stringify(value).includes('{{')) return true;
    this.#note(`${path} uses a Helm template, so it is left out. Write it out in full.`);
    return false;
  }

  /** The paths that say something and were never read. */
  unread(fields = this.#root, prefix = ''): string[] {
    return Object.entries(fields).flatMap(([key, value]) => {
      const path = prefix + key;
      if (this.#read.has(path) || isEmpty(value)) return [];
      if (!isFields(value)) return [path];
      if ([...this.#read].some((read) => read.startsWith(`${path}.`))) return this.unread(value, `${path}.`);
      return value.enabled === false ? [] : [path];
    });
  }
}
