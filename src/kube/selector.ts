import { z } from 'zod';

const labelText = z.string().max(317);

export const selectorSchema = z.object({
  matchLabels: z.record(z.string(), labelText).optional().describe('Labels that must all have these values.'),
  matchExpressions: z
    .array(
      z.object({
        key: labelText.describe('The label.'),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label is tested.'),
        values: z.array(labelText).max(5000).optional().describe('The values for In and NotIn.'),
      }),
    )
    .max(32)
    .optional()
    .describe('Requirements that must all hold.'),
});

export type Selector = z.infer<typeof selectorSchema>;

export function matches({ matchLabels = {}, matchExpressions = [] }: Selector, labels: Record<string, string> = {}) {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const present = Object.hasOwn(labels, key);
      const listed = present && values.includes(labels[key] ?? '');
      return { In: listed, NotIn: !listed, Exists: present, DoesNotExist: !present }[operator];
    })
  );
}
