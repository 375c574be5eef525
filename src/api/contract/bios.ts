import { z } from 'zod';
import { conditionSchema } from '../../kube/conditions.ts';
import { executionSchema } from '../../rollout/execution.ts';
import { listOf, name, type Route, warnings } from './common.ts';

const state = z.enum(['Pending', 'AwaitingApproval', 'InProgress', 'Completed', 'Failed']);

const set = z.object({
  name: z.string(),
  created: z.string(),
  version: z.string().describe('The BIOS version to reach.'),
  suspended: z.boolean(),
  execution: executionSchema.optional(),
  selected: z.int().describe('How many servers the selector matches.'),
  counts: z.record(state, z.int()),
  conditions: z.array(conditionSchema),
});

const server = z.object({
  name: z.string(),
  rack: z.string().optional().describe('The value of the rack label.'),
  state,
  message: z.string().optional().describe('What it is doing, why it waits, or why it failed.'),
  percent: z.number().optional().describe("The progress of the BMC's task."),
});

const chosen = z.object({
  name,
  servers: z.array(name).min(1).max(1000).optional().describe('Without it, every server that this applies to.'),
});

const changed = z.object({ servers: z.array(z.string()).describe('The servers that the request was written for.') });

export const biosRoutes = {
  listBiosSets: { summary: 'List BIOS version sets', input: z.object({}), output: listOf(set) },
  getBiosSet: {
    summary: 'Get a BIOS version set with its servers',
    input: z.object({
      name,
      rackLabel: z.string().max(317).optional().describe("By default the set's topologyKey, or a label named rack."),
    }),
    output: set.extend({ rackLabel: z.string().optional(), servers: z.array(server) }),
  },
  approveBios: { summary: 'Approve the maintenance that servers wait for', input: chosen, output: changed },
  retryBios: { summary: 'Retry failed servers', input: chosen, output: changed },
  steerBiosSet: {
    summary: 'Suspend or resume a BIOS version set',
    input: z.object({ name, action: z.enum(['suspend', 'resume']) }),
    output: set.extend({ warnings }),
  },
} satisfies Record<string, Route>;
