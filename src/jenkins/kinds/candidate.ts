import { z } from 'zod';
import { commonStatus } from '../../kube/conditions.ts';
import { defineKind, nameSchema, readyColumns } from '../../kube/kind.ts';
import type { ObjectOf } from '../../kube/objects.ts';
import { coreVersion, group } from './common.ts';

export const candidates = defineKind({
  ...group,
  kind: 'ProfileCandidate',
  plural: 'profilecandidates',
  shortNames: ['candidate', 'candidates'],
  scope: 'Cluster',
  description: "A newer core for a profile, with its plugin closure resolved and checked, for a person's approval.",
  spec: z.object({
    profileRef: nameSchema.describe('The JenkinsVersionProfile that it would change.'),
    observedVersion: coreVersion.optional().describe("The profile's core when the candidate was discovered."),
    resolveVersion: coreVersion.describe('The core that it would promote to.'),
    closureContentRef: nameSchema.optional().describe('The ConfigMap that holds the resolved closure.'),
    approval: z
      .object({
        by: z.string().min(1).max(512).describe('Your own user name, as `kubectl auth whoami` shows it.'),
        revision: z.string().max(64).describe('The status.revision that you reviewed.'),
      })
      .optional()
      .describe('Set it to promote a Ready candidate.'),
  }),
  status: z.object({
    ...commonStatus,
    phase: z.enum(['Pending', 'Ready', 'Promoted', 'Failed', 'Superseded']).optional().describe('Where it stands.'),
    revision: z.string().optional().describe('The digest of the resolved closure.'),
  }),
  columns: [
    { name: 'Profile', jsonPath: '.spec.profileRef' },
    { name: 'Core', jsonPath: '.spec.resolveVersion' },
    { name: 'Phase', jsonPath: '.status.phase' },
    ...readyColumns.slice(1),
  ],
});

export type Candidate = ObjectOf<typeof candidates>;
