import type { Output } from '../../../api/contract/routes.ts';

export type Operation = Output<'listOperations'>['items'][number];

export function purposeOf({ spec: { action }, status }: Pick<Operation, 'spec' | 'status'>): string {
  if (action.verb !== 'upgrade') return action.verb === 'restart' ? 'Restart' : 'Reprovision';
  if (status?.automatic) return 'Automatic release';
  const version = action.upgrade?.targetVersion;
  return version === undefined ? 'Release held upgrade' : `Move to ${version || 'the baseline'}`;
}

export function countsOf({ status }: Operation): Record<string, number> {
  const { succeeded = 0, failed = 0, skipped = 0, dispatched = 0, pending = 0 } = status?.summary ?? {};
  return { Succeeded: succeeded, Failed: failed, Skipped: skipped, Dispatched: dispatched, Pending: pending };
}

export const TARGET_STATES = ['Succeeded', 'Failed', 'Skipped', 'Dispatched', 'Pending'];
