import { z } from 'zod';
import { nameSchema } from '../../kube/kind.ts';
import { time } from './common.ts';
import { blueprintRefSchema } from './release.ts';
import { checkSchema, failedBootSchema, pluginIdsSchema } from './verification.ts';

export const subjectSchema = z.object({
  candidate: nameSchema.optional().describe("A Ready ProfileCandidate, which is tried on its profile's controllers."),
  bundle: z.boolean().optional().describe('With true, the bundle version that waits on each controller.'),
});

const VERDICTS = ['Passed', 'Warning', 'Failed', 'Inconclusive'] as const;

const outcomeSchema = z.object({
  result: z
    .enum([...VERDICTS, 'Canceled', 'Postponed'])
    .describe('Inconclusive: the copy could not tell, or was refused. Postponed: it waits for another turn.'),
  reason: z.string().describe('The cause in one word.'),
  message: z.string().describe('The same, for people.'),
});

export type Outcome = z.infer<typeof outcomeSchema>;

/** A BroodOperation's claim to rehearse on a Controller. The operation writes it as Claimed, and never again. */
export const rehearsalSchema = subjectSchema.extend({
  operation: z.string().describe('The BroodOperation that asked for it, as namespace/name.'),
  operationUID: z.string().describe('Its UID.'),
  revision: z.string().describe('The revision to boot.'),
  profile: z.string().optional().describe('The profile that it is of.'),
  allowDowngrade: z.boolean().optional().describe('Whether the core may be older.'),
  allowPluginRemoval: pluginIdsSchema.optional().describe('The plugins whose loss is accepted.'),
  claimedAt: time.describe('When its turn came.'),
  deadline: time.describe('When it is given up.'),
  state: z
    .enum(['Claimed', 'Preparing', 'Isolating', 'Booting', 'Clearing', 'Done'])
    .describe('Where it stands. Clearing: the copy is being removed.'),
  since: time.describe('When it entered this state.'),
  basis: z.string().optional().describe('A digest of what the controller ran and was told to run.'),
  livePod: z.string().optional().describe('The boot of the live Jenkins that it is compared with.'),
  blueprint: blueprintRefSchema.optional().describe('What the copy boots.'),
  suspected: outcomeSchema
    .optional()
    .describe('A failure that counts unless a second copy, of what runs today, fails in the same way.'),
  outcome: outcomeSchema.optional().describe('What was found.'),
  checks: z.array(checkSchema).optional().describe('The checks that the copy did not pass.'),
  failedBoot: failedBootSchema.optional().describe("The log of the copy's boot, if that failed."),
});

export type Rehearsal = z.infer<typeof rehearsalSchema>;

/** Whether it says something of its subject, which one that was called off does not. */
export const hasVerdict = ({ outcome }: Rehearsal): boolean => VERDICTS.some((each) => each === outcome?.result);

/** The newest, which is the claim, while it is under way. */
export function rehearsalUnderWay({ rehearsals }: { rehearsals?: Rehearsal[] } = {}): Rehearsal | undefined {
  const last = rehearsals?.at(-1);
  return last?.state === 'Done' ? undefined : last;
}

export const rehearsalSummarySchema = z.object({
  message: z.string().describe('All of it in a sentence or two.'),
  controllers: z.int().describe('How many controllers are on the profile.'),
  rehearsed: z.int().describe('On how many a copy gave an answer, which may be stale.'),
  passed: z.int().describe('How many of those passed, with a warning or without.'),
  failed: z.int().describe('How many of those failed.'),
  running: z.boolean().optional().describe('Whether an operation is still rehearsing it.'),
  stale: z.string().optional().describe('Why some results may no longer hold.'),
  finishedAt: time.optional().describe('When the newest result was found.'),
  causes: z
    .array(
      z.object({
        result: z.enum(['Failed', 'Warning', 'Inconclusive', 'NotRehearsed']).describe('What these controllers share.'),
        reason: z.string().describe('The cause in one word.'),
        count: z.int().describe('How many they are.'),
        controllers: z
          .array(
            z.object({
              namespace: z.string().describe("The Controller's namespace."),
              name: z.string().describe('Its name.'),
              message: z.string().describe('What was found there.'),
              stale: z.boolean().optional().describe('Whether that may no longer hold.'),
            }),
          )
          .describe('Up to 25 of them. Each Controller has its own result in status.rehearsals.'),
      }),
    )
    .describe('The controllers that did not simply pass, grouped by cause, failures first.'),
  filedFor: z.string().optional().describe('The revision for which the profile has had an operation filed.'),
});

export type RehearsalSummary = z.infer<typeof rehearsalSummarySchema>;
