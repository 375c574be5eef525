import { z } from 'zod';
import { commonStatus } from '../../kube/conditions.ts';
import { defineKind, readyColumns, reference } from '../../kube/kind.ts';
import type { ObjectOf } from '../../kube/objects.ts';
import { coreVersion, exposureSchema, group, time } from './common.ts';

/** Any new value makes the tracker check at once. */
export const CHECK_ANNOTATION = 'instar.dev/check-upstream';

const advisories = z.array(exposureSchema).optional().describe('Security advisories that are open on it.');

export const profiles = defineKind({
  ...group,
  kind: 'JenkinsVersionProfile',
  plural: 'jenkinsversionprofiles',
  shortNames: ['jvp'],
  scope: 'Cluster',
  description: 'The core and the plugins that controllers get when they ask for a version.',
  spec: z.object({
    version: coreVersion.describe('What controllers ask for: an LTS line such as "2.528", or an exact version.'),
    channel: z.enum(['lts', 'weekly']).default('lts').describe('Only lines on the lts channel are tracked.'),
    resolveVersion: coreVersion
      .optional()
      .describe('The exact core that a line runs; without it, the newest patch at first sight. Promotion moves it.'),
    recommended: z.boolean().optional().describe('Shown as the profile to choose.'),
    eol: z.string().max(32).optional().describe('The date on which support ends, for display.'),
    pluginSetRef: reference("The ConfigMap, in the operator's namespace, with plugins.yaml or plugins.txt.").optional(),
    jcasc: z
      .object({
        content: z.string().max(131_072).optional().describe('JCasC that every controller on the profile loads.'),
        requiredPlugins: z.array(z.string().max(128)).max(500).optional().describe('Plugins that it needs.'),
      })
      .optional()
      .describe('Configuration as Code that belongs to this version.'),
  }),
  status: z.object({
    ...commonStatus,
    revision: z.string().optional().describe('The digest of the revision in force.'),
    core: z.string().optional().describe("That revision's core."),
    plugins: z.int().optional().describe('How many plugins it locks.'),
    advisories,
    history: z
      .array(
        z.object({
          revision: z.string().describe('Its digest.'),
          core: z.string().describe('Its core.'),
          replacedAt: time.describe('When the next one came into force.'),
          advisories,
        }),
      )
      .optional()
      .describe('Earlier revisions, newest first.'),
  }),
  columns: [
    { name: 'Version', jsonPath: '.spec.version' },
    { name: 'Core', jsonPath: '.status.core' },
    { name: 'Plugins', jsonPath: '.status.plugins', type: 'integer' },
    ...readyColumns,
  ],
});

export type Profile = ObjectOf<typeof profiles>;
