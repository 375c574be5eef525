import { z } from 'zod';
import { commonStatus } from '../../kube/conditions.ts';
import { defineKind, readyColumns } from '../../kube/kind.ts';
import type { ObjectOf } from '../../kube/objects.ts';
import { group } from './common.ts';

export const operations = defineKind({
  ...group,
  kind: 'BroodOperation',
  plural: 'broodoperations',
  shortNames: ['brood'],
  scope: 'Namespaced',
  description: 'Upgrades or restarts a set of controllers, within a budget.',
  spec: z.object({
    cancel: z.boolean().optional().describe('Ends the operation for good.'),
    requestedBy: z.string().max(512).optional().describe('Your own user name, as `kubectl auth whoami` shows it.'),
  }),
  status: z.object(commonStatus),
  columns: readyColumns,
});

export type Operation = ObjectOf<typeof operations>;
