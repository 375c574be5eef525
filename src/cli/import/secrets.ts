import { isFields } from './installation.ts';

const SECRET_NAME =
  /passw(or)?d|passphrase|(^|[._-])(pass|pwd|pat|key)$|secret|token|(api|private|access|license)[._-]?key|webhook/i;
const POINTER_NAME = /(ids?|name|ref|file|path|dir|enabled|type|method|serverurl)$/i;

const SECRET_SHAPES = [
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /:\/\/[^\s/@]*[^\s/@:]@(?<!\/\/git@)/,
  /\{AQAAAB[\w+/=]+\}|#jbcrypt:/,
  /\b(gh[pousr]_\w{20}|github_pat_|glpat-|xox[abpr]-|AKIA[A-Z\d]{16}|eyJ[\w-]{10,}\.eyJ)/,
  /hooks\.slack\.com\/\w+\/\w|webhook\.office\.com\/\w/,
  /\b(Bearer|Basic) [\w+/=.-]{16}/,
  // As in a script, a query or a command line.
  /(passw(or)?d|passphrase|secret|token|api[_-]?key)["']?[ \t]*([=:(][ \t]*["']?|["'])(?!true|false)[^\s"'${([^),]/i,
  /--(password|token|secret) [^\s$]|\s(-u|--user)[ =]["']?[^\s:]+:[^\s$]/,
];

/** Leaves out references to a variable or a file, but not a default or an encoded literal. */
function literalPart(text: string): string {
  return text
    .replace(/\$\{(?:(?:readFile|file)(?:Base64)?:[^{}]*|[\w./-]+)\}|\$\(\w+\)/g, '$')
    .replace(/\$\{(?:base64|decodeBase64|trim|json:\w+):\$\}/g, '$')
    .replace(/:\/\/[^\s/@:]*:?\$@/g, '://');
}

export function isLiteral(text: string): boolean {
  return !/^(true|false|[$\s]*)$/i.test(literalPart(text));
}

export function isSecretName(name: string): boolean {
  return name !== 'key' && SECRET_NAME.test(name) && !POINTER_NAME.test(name);
}

export function hasSecretShape(text: string): boolean {
  const literal = literalPart(text);
  return SECRET_SHAPES.some((shape) => shape.test(literal));
}

/** Judges by the name and by the shape, and would rather hide too much. */
export function looksSecret(name: string, text: string): boolean {
  return (isSecretName(name) && isLiteral(text)) || hasSecretShape(text);
}

export function holdsSecret(value: unknown, name = ''): boolean {
  if (Array.isArray(value))
    return value.some((item, index) => holdsSecret(item, /^--\S+$/.exec(value[index - 1])?.[0]));
  if (isFields(value)) return Object.entries(value).some(([key, item]) => holdsSecret(item, key));
  return typeof value === 'string' && looksSecret(name, value);
}

/** The values that were taken out. The user puts them in one Secret, which the pod reads as variables. */
export class Withheld {
  /** Where each key's value stands in the user's files. */
  readonly origins = new Map<string, string>();
  readonly secretName: string;

  constructor(secretName: string) {
    this.secretName = secretName;
  }

  /** The key, and variable, that now stands for the value. */
  add(name: string, origin: string): string {
    const stem = `IMPORTED_${name
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .replace(/\W+/g, '_')
      .toUpperCase()}`;
    let key = stem;
    for (let count = 2; this.origins.has(key); count++) key = `${stem}_${count}`;
    this.origins.set(key, origin);
    return key;
  }
}
