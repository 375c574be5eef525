import { z } from 'zod';
import { type Condition, commonStatus, condition, conditionSchema } from '../../kube/conditions.ts';
import { defineKind, nameSchema, readyColumns } from '../../kube/kind.ts';
import type { ObjectOf } from '../../kube/objects.ts';
import { group } from './common.ts';

export const UPDATE_CENTER_NAME = 'default';

const pin = { id: z.string().describe('The plugin.'), version: z.string().describe('Its version.') };

const spec = z.object({
  storage: z
    .object({
      oci: z
        .object({
          ref: z
            .string()
            .max(512)
            .regex(/^((https?|oci):\/\/)?[^/@\s]+(\/[a-z0-9._-]+)+\/?$/)
            .describe('A repository without a tag, such as registry.example.com/jenkins/plugins.'),
          existingSecret: nameSchema
            .optional()
            .describe(
              "A Secret in the operator's namespace with .dockerconfigjson, or username and password; and ca.crt for a private CA.",
            ),
        })
        .describe('An OCI registry.'),
    })
    .describe('Where the plugin packs are.'),
  pullThrough: z
    .object({
      enabled: z.boolean().optional().describe('Fetch and store a pin in use that no pack holds. Off by default.'),
      archiveURL: z
        .string()
        .max(2048)
        .regex(/^https?:\/\/[^/@\s?#]+(\/[^\s?#]*)?$/)
        .optional()
        .describe('A site with plugins/ID/VERSION/ID.hpi, for releases that upstream lacks. No user or password.'),
    })
    .optional()
    .describe('What to do about archives that are not stored.'),
});

const status = z.object({
  ...commonStatus,
  url: z.string().optional().describe('Where controllers download plugins.'),
  packCount: z.int().optional().describe('How many packs are readable.'),
  archiveCount: z.int().optional().describe('How many plugin releases are stored.'),
  packs: z
    .array(
      z.object({
        tag: z.string().describe('Its tag.'),
        digest: z.string().describe('The digest of its manifest.'),
        core: z.string().describe('The Jenkins version that it was built for.'),
        plugins: z.int().describe('How many plugins it holds.'),
        createdAt: z.string().describe('When it was built, and so how old its advisories are.'),
      }),
    )
    .optional()
    .describe('The 100 packs built last.'),
  unreadablePacks: z
    .array(z.object({ tag: z.string().describe('Its tag.'), message: z.string().describe('What is wrong.') }))
    .optional()
    .describe('Up to 100 packs that are left out of the stock.'),
  unservable: z
    .array(
      z.object({
        ...pin,
        reason: z
          .enum(['NotStored', 'NotListed', 'ArchiveDisabled', 'Corrupt', 'Unchecked'])
          .describe('Why it cannot be served.'),
      }),
    )
    .optional()
    .describe('Up to 1,000 pins in use that cannot be served.'),
  pullable: z
    .array(z.object({ ...pin, sha256: z.string().describe('The checksum that the archive must have.') }))
    .optional()
    .describe('Up to 2,000 pins in use that are not stored yet. Pull-through fetches nothing else.'),
  verdicts: z
    .array(
      conditionSchema
        .pick({ status: true, reason: true, message: true })
        .extend({ revision: z.string().describe('The digest of the closure.') }),
    )
    .optional()
    .describe('Whether the closure of each open candidate can be served.'),
});

export const updateCenters = defineKind({
  ...group,
  kind: 'UpdateCenter',
  plural: 'updatecenters',
  scope: 'Cluster',
  description: 'Serves plugins to controllers from packs in an OCI registry, so that they need no internet access.',

  spec,
  status,
  columns: [
    { name: 'Packs', jsonPath: '.status.packCount', type: 'integer' },
    { name: 'Archives', jsonPath: '.status.archiveCount', type: 'integer' },
    { name: 'Repository', jsonPath: '.spec.storage.oci.ref', priority: 1 },
    ...readyColumns,
  ],
  rules: [{ rule: `self.metadata.name == '${UPDATE_CENTER_NAME}'`, message: 'An UpdateCenter must be named default.' }],
});

export type UpdateCenter = ObjectOf<typeof updateCenters>;
export type UpdateCenterStatus = z.infer<typeof status>;

/** The PluginsServable condition of a candidate whose closure has this digest. Anything but True keeps it Pending. */
export function servableVerdict(center: UpdateCenter | undefined, revision: string): Condition {
  const type = 'PluginsServable';
  if (!center) return condition(type, true, 'NoUpdateCenter', 'There is no UpdateCenter: plugins come from upstream.');
  const current = center.status?.observedGeneration === center.metadata.generation;
  const verdict = current && center.status?.verdicts?.find((each) => each.revision === revision);
  if (!verdict)
    return condition(type, 'Unknown', 'WaitingForUpdateCenter', 'The UpdateCenter has yet to check the pins.');
  const { status, reason, message } = verdict;
  return { type, status, reason, message };
}
