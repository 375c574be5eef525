import type { Candidate } from '../kinds/candidate.ts';
import type { Controller } from '../kinds/controller.ts';
import type { PluginSet } from '../plugins/release.ts';
import type { Fleet } from '../profiles/fleet.ts';
import { pinName } from '../upstream/packs/format.ts';
import type { PinInUse } from './audit.ts';

export const openClosure = ({ status }: Candidate): string | undefined =>
  status?.phase === 'Promoted' || status?.phase === 'Superseded' ? undefined : status?.revision;

/** What a controller runs or is about to. It keeps the archives for a rollback on its volume. */
export const blueprintsOf = ({ status }: Controller) =>
  [status?.desired, status?.applied, status?.release?.to].filter((blueprint) => blueprint !== undefined);

export const pinKey = (pin: Pick<PinInUse, 'id' | 'version' | 'sha256'>): string => `${pinName(pin)}@${pin.sha256}`;

/** The pins that profiles, open candidates and controllers name, and the candidates' closures by digest. */
export async function pinsInUse(fleet: Fleet): Promise<{ pins: PinInUse[]; closures: Map<string, PluginSet> }> {
  const open = fleet.candidates.list().map(openClosure);
  const digests = new Set([
    ...open,
    ...fleet.profiles.list().map(({ status }) => status?.revision),
    ...fleet.controllers.list().flatMap((controller) => blueprintsOf(controller).map(({ revision }) => revision)),
  ]);
  const sets: PluginSet[] = [];
  const closures = new Map<string, PluginSet>();
  for (const digest of [...digests].filter((each) => each !== undefined).sort()) {
    const revision = await fleet.revisions.get(digest);
    if (revision) sets.push(revision);
    if (revision && open.includes(digest)) closures.set(digest, revision);
  }
  const pins = sets.flatMap(({ core, plugins }) =>
    plugins.map(({ id, version, sha256 }) => ({ id, version, sha256, core })),
  );
  const distinct = new Map(pins.map((pin) => [pinKey(pin), pin]));
  return { pins: [...distinct.values()].sort((a, b) => (pinKey(a) < pinKey(b) ? -1 : 1)), closures };
}
