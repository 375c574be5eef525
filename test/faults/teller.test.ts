import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Run } from './run.ts';
import { meansOf } from './teller.ts';

const MINUTE = 60_000;

beforeEach(() => vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => vi.useRealTimers());

/** Waits for a goal that takes twenty minutes. `meanwhile` is what happens to the run in each of them. */
function waitThrough(meanwhile) {
  const run = new Run('run1x', {}, {});
  const { means } = meansOf(run, { operator: { leader: () => 'leader' } });
  let minutes = 0;
  return means.reach('its goal', () => {
    vi.setSystemTime(Date.now() + MINUTE);
    meanwhile(run);
    setImmediate(() => run.noteLanding());
    return ++minutes === 20;
  });
}

test('a story fails when the operator does nothing', async () => {
  await expect(waitThrough(() => {})).rejects.toThrow('stands still before its goal');
});

test('a story fails when the operator is busy and gets nowhere', async () => {
  const write = (run) => Object.assign(run, { lastAt: Date.now() });
  await expect(waitThrough(write)).rejects.toThrow('goes round in circles before its goal');
});

test('a story may take as long as faults keep meeting it', async () => {
  await expect(waitThrough((run) => run.disturb('kill-before', Promise.resolve()))).resolves.toBe(true);
});
