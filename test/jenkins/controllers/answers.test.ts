import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Answers } from '../../../src/jenkins/controllers/answers.ts';

const controller = { metadata: { uid: 'one' } };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('an answer holds for its controller and subject, through sweeps, until it expires', () => {
  const answers = new Answers();
  answers.set(controller, 'marker', 'boot-1', 'v1', 150_000);
  vi.advanceTimersByTime(149_999);
  expect(answers.get(controller, 'marker', 'boot-1')).toEqual({ answer: 'v1' });
  expect(answers.get(controller, 'marker', 'boot-2')).toBeUndefined();
  expect(answers.get({ metadata: { uid: 'two' } }, 'marker', 'boot-1')).toBeUndefined();
  vi.advanceTimersByTime(1);
  expect(answers.get(controller, 'marker', 'boot-1')).toBeUndefined();
});
