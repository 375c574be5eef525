import { z } from 'zod';
import { commonStatus } from '../../kube/conditions.ts';
import { defineKind, readyColumns, rules } from '../../kube/kind.ts';
import type { ObjectOf } from '../../kube/objects.ts';
import { selectorSchema } from '../../kube/selector.ts';
import { executionSchema } from '../../rollout/execution.ts';
import { group } from './marks.ts';
import { templateSchema } from './template.ts';

const counter = (description: string) => z.int().optional().describe(description);
const column = (name: string, field: string) => ({ name, jsonPath: `.status.${field}`, type: 'integer' as const });

export const biosVersionSets = defineKind({
  ...group,
  kind: 'BIOSVersionSet',
  plural: 'biosversionsets',
  shortNames: ['biosvs'],
  description: 'Rolls a BIOS version out to the Servers that it selects, within a budget.',
  spec: z.object({
    serverSelector: selectorSchema.describe('The Servers, by label.').meta(
      rules(
        {
          rule: '(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)',
          message: 'an empty serverSelector would flash every server. Give matchLabels or matchExpressions.',
        },
        {
          rule: "!has(self.matchExpressions) || self.matchExpressions.all(e, (e.operator in ['In', 'NotIn']) == (has(e.values) && size(e.values) > 0))",
          message: 'In and NotIn need values, and Exists and DoesNotExist take none.',
        },
      ),
    ),
    biosVersionTemplate: templateSchema.describe('The spec of the BIOSVersion that each Server gets.'),
    execution: executionSchema.optional(),
    suspend: z.boolean().optional().describe('No more servers start. Those in progress finish.'),
  }),
  status: z.object({
    ...commonStatus,
    fullyLabeledServers: counter('Servers that the selector matches.'),
    availableBIOSVersion: counter('BIOSVersions that the set owns.'),
    pendingBIOSVersion: counter('Those that wait to start.'),
    inProgressBIOSVersion: counter('Those that are in maintenance.'),
    completedBIOSVersion: counter("Those whose server reports the template's version."),
    failedBIOSVersion: counter('Those that failed.'),
  }),
  columns: [
    { name: 'Version', jsonPath: '.spec.biosVersionTemplate.version' },
    column('Servers', 'fullyLabeledServers'),
    column('Pending', 'pendingBIOSVersion'),
    column('InProgress', 'inProgressBIOSVersion'),
    column('Completed', 'completedBIOSVersion'),
    column('Failed', 'failedBIOSVersion'),
    ...readyColumns,
  ],
});

export type BiosVersionSet = ObjectOf<typeof biosVersionSets>;
