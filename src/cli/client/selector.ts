import { InvalidArgumentError } from 'commander';
import type { Selector } from '../../kube/selector.ts';

type Requirement = NonNullable<Selector['matchExpressions']>[number];

const KEY = String.raw`([\w./-]+)`;

function requirementOf(term: string): Requirement {
  const [, negated, bare] = new RegExp(`^(!?)\\s*${KEY}$`).exec(term) ?? [];
  if (bare) return { key: bare, operator: negated ? 'DoesNotExist' : 'Exists' };
  const [, key, test, values] =
    new RegExp(String.raw`^${KEY}\s*(==?|!=)\s*([\w.-]*)$`).exec(term) ??
    new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(([\w\s.,-]+)\)$`).exec(term) ??
    [];
  if (!key || values === undefined) {
    throw new InvalidArgumentError('Write it as kubectl does, such as "team=web,tier in (a,b),!frozen".');
  }
  const operator = test === '!=' || test === 'notin' ? 'NotIn' : 'In';
  return { key, operator, values: values.split(',').map((value) => value.trim()) };
}

/** Reads kubectl's -l. An empty one, as from an unset shell variable, is refused: it would select everything. */
export function parseSelector(text: string): Selector {
  return { matchExpressions: text.split(/,(?![^(]*\))/).map((term) => requirementOf(term.trim())) };
}
