import { conditionOf } from '../../kube/conditions.ts';
import { AWAITING_APPROVAL, type BiosVersion, reasonOf, stateOf } from '../../metal/kinds/bios-version.ts';
import type { BiosVersionSet } from '../../metal/kinds/bios-version-set.ts';
import type { Server } from '../../metal/kinds/inventory.ts';
import type { Output } from '../contract/routes.ts';

type Detail = Output<'getBiosSet'>;
export type ServerState = Detail['servers'][number]['state'];

/** A set with what belongs to it. */
export interface BiosRollout {
  set: BiosVersionSet;
  children: BiosVersion[];
  serverOf(name: string): Server | undefined;
}

export function serverState({ spec }: BiosVersionSet, child: BiosVersion): ServerState {
  const state = stateOf(child);
  // Just after an edit of the template, a child still speaks of the old version.
  if (state !== 'InProgress' && child.spec.version !== spec.biosVersionTemplate.version) return 'Pending';
  return state === 'Pending' && reasonOf(child) === AWAITING_APPROVAL ? 'AwaitingApproval' : state;
}

export function setSummary({ set, children }: Omit<BiosRollout, 'serverOf'>): Output<'listBiosSets'>['items'][number] {
  const counts = { Pending: 0, AwaitingApproval: 0, InProgress: 0, Completed: 0, Failed: 0 };
  for (const child of children) counts[serverState(set, child)]++;
  return {
    name: set.metadata.name,
    created: set.metadata.creationTimestamp,
    version: set.spec.biosVersionTemplate.version,
    suspended: set.spec.suspend ?? false,
    execution: set.spec.execution,
    selected: set.status?.fullyLabeledServers ?? 0,
    counts,
    conditions: set.status?.conditions ?? [],
  };
}

function guessRackLabel({ set, children, serverOf }: BiosRollout): string | undefined {
  if (set.spec.execution?.spread) return set.spec.execution.spread.topologyKey;
  for (const { spec } of children) {
    const label = Object.keys(serverOf(spec.serverRef.name)?.metadata.labels ?? {}).find((key) =>
      /(^|\/)rack$/.test(key),
    );
    if (label) return label;
  }
}

export function setDetail(rollout: BiosRollout, rackLabel = guessRackLabel(rollout)): Detail {
  const servers = rollout.children.map((child) => {
    const { name } = child.spec.serverRef;
    const state = serverState(rollout.set, child);
    return {
      name,
      rack: rackLabel && rollout.serverOf(name)?.metadata.labels?.[rackLabel],
      state,
      message: state === 'Completed' ? undefined : conditionOf(child, 'Ready')?.message,
      percent: state === 'InProgress' ? child.status?.upgradeTask?.percentageComplete : undefined,
    };
  });
  return { ...setSummary(rollout), rackLabel, servers: servers.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
