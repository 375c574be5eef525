import { z } from 'zod';
import { time } from './common.ts';

export const blueprintRefSchema = z.object({
  digest: z.string().describe('Names the ConfigMap that holds the blueprint.'),
  core: z.string().describe('The Jenkins version.'),
  revision: z.string().describe('The digest of its revision.'),
  profile: z.string().optional().describe('The profile that offered the revision; absent for the baseline.'),
  selection: z.string().describe('The spec.version and spec.profileRef that led to that profile.'),
  imageOverride: z.string().optional().describe('The image, when the Controller names its own.'),
  bundle: z
    .object({ checksum: z.string().describe('Its checksum.'), version: z.string().describe('Its label.') })
    .optional()
    .describe('The bundle version in it.'),
  edits: z.string().describe("A digest of what the Controller's owner decides: overlay, volume and bundle."),
  settings: z.string().describe('A digest of what the cluster decides: image settings and URLs.'),
  pod: z.string().describe('A digest of all that takes a new pod to change.'),
  config: z.string().describe('A digest of its JCasC.'),
});

export type BlueprintRef = z.infer<typeof blueprintRefSchema>;

export const dueSchema = z.object({
  revision: z.string().describe('The revision to roll on, which is the running one while an advance is held.'),
  causes: z
    .array(z.enum(['Advance', 'Edit', 'Settings']))
    .describe("What would change: the profile's revision, the owner's own edits, or cluster-wide settings."),
});

export type Due = z.infer<typeof dueSchema>;

/**
 * A BroodOperation's claim on a Controller. The operation writes it as Claimed; from then on it only sets `withdrawn`,
 * fails a move that it cannot write, or turns Succeeded into Relapsed. The Controller's reconciler does the rest, and
 * leaves the outcome standing.
 */
export const releaseSchema = z.object({
  operation: z.string().describe('The BroodOperation that holds the claim, as namespace/name.'),
  operationUID: z.string().describe('Its UID.'),
  verb: z.enum(['upgrade', 'restart', 'reprovision']).describe('Only upgrade leaves the pod alone if nothing differs.'),
  revision: z.string().describe('The revision to roll on.'),
  profile: z.string().optional().describe('The profile that offered it.'),
  version: z.string().optional().describe('For a move: nothing happens until spec.version is this.'),
  allowDowngrade: z.boolean().optional().describe('Whether the core may become older.'),
  deadline: time.describe('When the release fails unless it has succeeded.'),
  withdrawn: z
    .string()
    .optional()
    .describe('Why the claim was given up. A pod that is being replaced is seen through.'),
  state: z
    .enum(['Claimed', 'Draining', 'Replacing', 'RollingBack', 'Succeeded', 'Relapsed', 'Failed', 'Skipped'])
    .describe('Where the release stands. Relapsed: it did not stay healthy through the soak.'),
  reason: z.string().optional().describe('Why it ended or is being undone. UpToDate means that nothing was restarted.'),
  message: z.string().optional().describe('The same, for people.'),
  from: blueprintRefSchema.optional().describe('What ran before.'),
  to: blueprintRefSchema.optional().describe('What is being released.'),
  since: time.optional().describe('When it entered this state.'),
});

export type Claim = z.infer<typeof releaseSchema>;

export const meansBaseline = (version: string | undefined): boolean => version === '' || version === 'lts';

/** Whether a Controller's spec says what a move to this version writes. With a profileRef, "lts" is not the baseline. */
export function hasMoved(spec: { version?: string; profileRef?: string }, version: string): boolean {
  return version === (spec.version ?? '') && !(meansBaseline(version) && spec.profileRef);
}

export function isOver({ state }: Claim): boolean {
  return state === 'Succeeded' || state === 'Failed' || state === 'Skipped';
}
