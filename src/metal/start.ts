import { definitions } from '../kube/builtin.ts';
import { conditionOf } from '../kube/conditions.ts';
import { explainFailures } from '../kube/failing.ts';
import { LateClaims } from '../kube/late-claims.ts';
import type { Queue, Reconcile } from '../kube/queue.ts';
import type { Runtime } from '../kube/runtime.ts';
import { watchMetal } from './bios/caches.ts';
import { InstalledCrd } from './bios/crds.ts';
import type { BiosDeps, Settings } from './bios/deps.ts';
import { startHistory } from './bios/history.ts';
import { Claims } from './bios/holds.ts';
import { startInventory } from './bios/inventory.ts';
import { reconcileMaintenance } from './bios/maintenance/reconcile.ts';
import { registerMetrics } from './bios/metrics.ts';
import { BmcSessions } from './bios/sessions.ts';
import { Outages } from './bios/set/outages.ts';
import { setReconciler } from './bios/set/reconcile.ts';
import { Selections } from './bios/set/selections.ts';
import { wireSetTriggers } from './bios/set/triggers.ts';
import { wireTriggers } from './bios/triggers.ts';
import { versionReconciler } from './bios/version/reconcile.ts';
import { biosVersions, stateOf } from './kinds/bios-version.ts';
import { biosVersionSets } from './kinds/bios-version-set.ts';
import { serverClaims, servers } from './kinds/inventory.ts';
import { holderOf } from './kinds/marks.ts';

// A maintenance keeps its worker while it waits for its BMC, so there are enough for dead ones to delay no other.
const MAINTAINERS = 2000;

/** Declares the BIOS half. Resolves to the way to log out of every BMC. */
export async function startMetal(
  runtime: Runtime,
  settings: Settings,
  historyDays: number,
): Promise<() => Promise<void>> {
  const crds = {
    sets: new InstalledCrd(runtime, biosVersionSets),
    versions: new InstalledCrd(runtime, biosVersions),
    servers: new InstalledCrd(runtime, servers),
    serverClaims: new InstalledCrd(runtime, serverClaims),
  };
  await Promise.all(Object.values(crds).map(({ cache }) => cache.synced));
  const off = async (): Promise<void> => {};

  reportForeign(runtime, [crds.versions, crds.sets]);
  if (crds.versions.foreign || crds.sets.foreign) return off;
  const absent = [crds.sets, crds.versions, crds.servers].find(({ definition }) => !definition);
  if (absent) {
    runtime.log.warn(
      `BIOS rollouts are off: the CRD ${absent.name} is not installed. Install it, then restart Instar.`,
    );
    return off;
  }

  const caches = watchMetal(runtime, crds);
  const bmcs = new BmcSessions(runtime, settings, caches);
  const claims = new Claims(runtime.client, new LateClaims(runtime, caches.servers, (server) => [holderOf(server)]));
  const deps: BiosDeps = {
    runtime,
    caches,
    bmcs,
    claims,
    selections: new Selections(caches),
    outages: new Outages(caches, claims),
    deadlines: settings.deadlines,
  };
  const unfinished = (name: string) => {
    const version = caches.versions.get(name);
    return version && ['Pending', 'InProgress'].includes(stateOf(version)) ? version : undefined;
  };
  const explained = (reconcile: Reconcile): Reconcile =>
    explainFailures(runtime.client, biosVersions, unfinished, reconcile);
  const versions: Queue = runtime.queue(
    'biosversion',
    explained(versionReconciler(deps, (name) => versions.add(name))),
    32,
  );
  // A refused child has a reason of its own, which every pass writes.
  const unexplained = (name: string) => {
    const set = caches.sets.get(name);
    return conditionOf(set, 'Ready')?.reason === 'ChildRefused' ? undefined : set;
  };
  const sets = explainFailures(runtime.client, biosVersionSets, unexplained, setReconciler(deps));
  wireSetTriggers(deps, runtime.queue('biosversionset', sets, 8));
  wireTriggers(caches, {
    versions,
    maintenances: runtime.queue(
      'bios-maintenance',
      explained((name) => reconcileMaintenance(deps, name)),
      MAINTAINERS,
    ),
  });
  startInventory(deps);
  startHistory(runtime, caches, historyDays);
  registerMetrics(runtime.metrics, caches);
  return () => bmcs.close();
}

function reportForeign(runtime: Runtime, kinds: InstalledCrd[]): void {
  const queue = runtime.queue('bios-crds', async (name) => {
    const { foreign, definition } = kinds.find((kind) => kind.name === name) ?? {};
    if (!foreign || !definition) return;
    const message = `BIOS rollouts are off: the CRD ${name} is not Instar's, so another operator may be flashing. Remove that operator and its CRD, then upgrade the chart and restart Instar.`;
    runtime.log.warn(message);
    await runtime.activity.record(definitions, definition, {
      type: 'bios.disabled',
      message,
      warning: true,
      once: definition.metadata.uid,
    });
  });
  for (const { name, cache } of kinds) cache.onChange(() => queue.add(name));
}
