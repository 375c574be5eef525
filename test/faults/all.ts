import { expect, test } from 'vitest';
import { useSandbox } from '../sandbox.ts';
import { fits } from './faults.ts';
import { startHarness } from './harness.ts';
import { sandboxOptions, stories } from './stories.ts';

const harness = await startHarness(await useSandbox(sandboxOptions));
const { STORY, FAULTS } = process.env;
const { tell, ending } = stories[STORY];
const clean = await harness.run(tell);

/** Without a point, the fault strikes them all in one run, also those that only a disturbed run comes to. */
async function endsTheSame({ skip, annotate }, fault, point) {
  const faultAt = (each) => (point ?? each) === each && fault;
  const { outcome, struck, trace } = await harness.run(tell, faultAt);
  if (process.env.TRACE) console.log(trace.join('\n'));
  // The reporter shows differences only at the end, which may be an hour away.
  expect(outcome, [...trace, JSON.stringify(outcome)].join('\n')).toEqual(clean.outcome);
  skip(struck.length === 0, 'the point did not come in this run');
  if (!point) await annotate(`${struck.length} points struck`);
}

test(`${STORY} clean`, () => {
  expect(clean.outcome).toMatchObject({ ...ending, needless: [], crashes: [] });
});

for (const fault of FAULTS.split(',')) {
  test(`${STORY} ${fault} everywhere`, (context) => endsTheSame(context, fault));
  for (const point of clean.points.filter((each) => fits(fault, each))) {
    test(`${STORY} ${fault} at ${point}`, (context) => endsTheSame(context, fault, point));
  }
}
