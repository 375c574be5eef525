import type { Output } from '../../../api/contract/routes.ts';

export type BiosSet = Output<'getBiosSet'>;
export type Server = BiosSet['servers'][number];

/** In the order in which a bar fills. */
export const inOrder = ({ Completed, InProgress, AwaitingApproval, Failed, Pending }: BiosSet['counts']) => ({
  Completed,
  InProgress,
  AwaitingApproval,
  Failed,
  Pending,
});
