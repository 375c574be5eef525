import { expect, test } from 'vitest';
import { useSandbox } from '../sandbox.ts';
import { faults, fits } from './faults.ts';
import { startHarness } from './harness.ts';
import { sandboxOptions, stories } from './stories.ts';

const harness = await startHarness(await useSandbox(sandboxOptions));
const names = process.env.STORY?.split(',') ?? Object.keys(stories);
const clean = {};
for (const name of names) clean[name] = await harness.run(stories[name].tell);

/** Without a point, the fault strikes them all in one run, also those that only a disturbed run comes to. */
async function endsTheSame({ skip, annotate }, name, fault, point) {
  const faultAt = (each) => (point ?? each) === each && fault;
  const { outcome, struck, trace } = await harness.run(stories[name].tell, faultAt, faults[fault].env);
  if (process.env.TRACE) console.log(trace.join('\n'));
  // The reporter shows differences only at the end, which may be an hour away.
  expect(outcome, [...trace, JSON.stringify(outcome)].join('\n')).toEqual(clean[name].outcome);
  skip(struck.length === 0, 'the point did not come in this run');
  if (!point) await annotate(`${struck.length} points struck`);
}

test.each(names)('%s clean', (name) => {
  expect(clean[name].outcome).toMatchObject({ ...stories[name].ending, needless: [], crashes: [] });
});

const pairs = Object.keys(faults).flatMap((fault) => names.map((name) => [name, fault]));
for (const [name, fault] of pairs) test(`${name} ${fault} everywhere`, (context) => endsTheSame(context, name, fault));
for (const [name, fault] of pairs) {
  for (const point of clean[name].points.filter((each) => fits(fault, each))) {
    test(`${name} ${fault} at ${point}`, (context) => endsTheSame(context, name, fault, point));
  }
}
