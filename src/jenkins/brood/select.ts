import { keyOf, refOf } from '../../kube/objects.ts';
import { matches } from '../../kube/selector.ts';
import type { Request, Sources } from './sources.ts';

/** Fails a whole operation before any target is touched. */
export class Refusal extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export interface Selected {
  namespace: string;
  name: string;
}

/** The controllers that an operation asks for, in order of name. One that is named need not exist. */
export function selectTargets(request: Request, sources: Pick<Sources, 'namespace' | 'controllers'>): Selected[] {
  const { names, selector, namespaces } = request.spec.targets;
  const own = request.metadata.namespace ?? sources.namespace;
  const asked = [...(namespaces ?? []), ...(names ?? []).flatMap((name) => refOf(name).namespace ?? [])];
  const foreign = own === sources.namespace ? undefined : asked.find((namespace) => namespace !== own);
  if (foreign !== undefined) {
    const message = `An operation in ${own} cannot reach ${foreign}. Create it there, or in ${sources.namespace}.`;
    throw new Refusal('NamespaceNotAllowed', message);
  }

  const scope = namespaces || own !== sources.namespace ? new Set(namespaces ?? [own]) : undefined;
  const reachable = sources.controllers
    .list()
    .map(({ metadata }) => metadata)
    .filter(({ namespace = '' }) => scope?.has(namespace) ?? true);

  const homes = new Map<string, string[]>();
  for (const { name, namespace = '' } of reachable) homes.set(name, [...(homes.get(name) ?? []), namespace]);
  const keysOf = (name: string): string[] => {
    if (name.includes('/')) return [name];
    const found = homes.get(name) ?? [namespaces?.[0] ?? own];
    if (found.length > 1 && !scope) {
      const message = `${found.length} namespaces have a controller named ${name}. Write it as namespace/name.`;
      throw new Refusal('AmbiguousTarget', message);
    }
    return found.map((namespace) => keyOf({ namespace, name }));
  };

  const keys =
    names?.flatMap(keysOf) ?? reachable.filter(({ labels }) => selector && matches(selector, labels)).map(keyOf);
  if (keys.length === 0) throw new Refusal('NoTargets', 'The selector matches no controller. Check its labels.');
  return [...new Set(keys)].sort().map((key) => refOf(key) as Selected);
}
