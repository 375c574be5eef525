import { describe, expect, test } from 'vitest';
import { useSandbox } from '../sandbox.ts';
import { faults, fits } from './faults.ts';
import { startHarness } from './harness.ts';
import { sandboxOptions, stories } from './stories.ts';

const harness = await startHarness(await useSandbox(sandboxOptions));
const chosen = process.env.STORY?.split(',') ?? Object.keys(stories);

for (const name of chosen) {
  const { tell, ending } = stories[name];
  const clean = await harness.run(tell);
  if (process.env.TRACE) console.log(clean.trace.join('\n'), JSON.stringify(clean.outcome));

  async function endsTheSame({ skip, annotate }, fault, point) {
    const faultAt = (each) => (point ?? each) === each && fault;
    const { outcome, struck, trace } = await harness.run(tell, faultAt, faults[fault].env);
    if (process.env.TRACE) console.log(trace.join('\n'));
    expect(outcome, trace.join('\n')).toEqual(clean.outcome);
    skip(struck.length === 0, 'the point did not come in this run');
    if (struck.length > 1) await annotate(`${struck.length} points struck`);
  }

  describe(name, () => {
    test('clean', () => expect(clean.outcome).toMatchObject({ ...ending, needless: [], crashes: [] }));
    for (const fault of Object.keys(faults)) {
      test(`${fault} everywhere`, (context) => endsTheSame(context, fault));
      for (const point of clean.points.filter((each) => fits(fault, each))) {
        test(`${fault} at ${point}`, (context) => endsTheSame(context, fault, point));
      }
    }
  });
}
