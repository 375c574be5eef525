import type { BundleStatus, Offer, Report } from '../../kinds/bundle.ts';
import type { BlueprintRef } from '../../kinds/release.ts';

const KEPT = 20;

export interface Update {
  from: BlueprintRef['bundle'];
  to: Pick<Offer, 'checksum' | 'version' | 'source'>;
  action: Report['action'];
  outcome: 'ongoing' | 'done' | { error: string };
}

/** Adds a report. It replaces the one that told of this update's start, and closes any other that is still open. */
export function reported(bundle: BundleStatus | undefined, { from, to, action, outcome }: Update, now: Date): Report[] {
  const reports = bundle?.reports ?? [];
  const begun = reports.find((each) => each.ongoingAction && each.toBundleChecksum === to.checksum);
  // Whoever skipped a version had no part in a start that applies it anyway.
  const source = outcome === 'ongoing' || action === 'SKIP' ? to.source : begun?.source;
  const report: Report = {
    fromBundleVersion: begun?.fromBundleVersion ?? from?.version ?? null,
    toBundleVersion: to.version,
    fromBundleChecksum: begun?.fromBundleChecksum ?? from?.checksum ?? null,
    toBundleChecksum: to.checksum,
    source: source ?? 'AUTOMATIC',
    action,
    success: outcome === 'done',
    skipped: action === 'SKIP',
    ongoingAction: outcome === 'ongoing',
    error: typeof outcome === 'object' ? outcome.error : null,
    time: now.toISOString(),
  };
  return [report, ...closed(reports.filter((each) => each !== begun))].slice(0, KEPT);
}

/** Ends what was under way, and will not go on. */
export function closed(reports: Report[], error = 'Another version took its place before it was applied.'): Report[] {
  return reports.map((each) => (each.ongoingAction ? { ...each, ongoingAction: false, error } : each));
}
