import { z } from 'zod';
import { previewSchema } from '../../jenkins/brood/preview.ts';
import { operations } from '../../jenkins/kinds/brood-operation.ts';
import { listOf, name, namespace, objectOf, type Route, warnings } from './common.ts';

const operation = objectOf(operations).extend({ can: z.object({ steer: z.boolean() }) });

const request = z.object({
  namespace: namespace.optional().describe("By default the operator's, from which every namespace is reached."),
  spec: operations.spec.omit({ requestedBy: true, cancel: true }),
});

export const operationRoutes = {
  listOperations: {
    summary: 'List brood operations without their targets, newest first',
    input: z.object({ namespace: namespace.optional() }),
    output: listOf(objectOf(operations)),
  },
  createOperation: {
    summary: 'Start a brood operation',
    input: request.extend({ name: name.optional().describe('Give one to make a repeated request harmless.') }),
    output: operation.extend({ warnings }),
    statuses: [201],
  },
  previewOperation: {
    summary: 'Show what a brood operation would do, and write nothing',
    input: request,
    output: previewSchema.extend({ warnings }),
  },
  getOperation: {
    summary: 'Get a brood operation, with the state of each target',
    input: z.object({ namespace, name }),
    output: operation,
  },
  steerOperation: {
    summary: 'Suspend, resume or cancel a brood operation',
    input: z.object({ namespace, name, action: z.enum(['suspend', 'resume', 'cancel']) }),
    output: operation,
  },
} satisfies Record<string, Route>;
