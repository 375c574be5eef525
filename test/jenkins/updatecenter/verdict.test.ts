import { expect, test } from 'vitest';
import { servableVerdict } from '../../../src/jenkins/kinds/update-center.ts';
import { verdictOn } from '../../../src/jenkins/updatecenter/verdict.ts';

const findings = (states: string[]) =>
  states.map((state, n) => ({ pin: { id: `p${n}`, version: '1', sha256: '' }, state, cause: 'The site is down.' }));

test.each([
  [['Stored', 'Pullable'], [], 'True Servable', 'pull-through can fetch the other 1'],
  [['Stored'], ['broken'], 'True Servable', 'holds 1'],
  [['Stored', 'NotStored', 'NotStored'], [], 'False WaitingForUpdateCenter', 'No pack holds p1:1, p2:1.'],
  [['NotListed', 'Unchecked'], [], 'False PluginsUnservable', 'NotListed: p0:1.'],
  [['Pullable', 'ArchiveDisabled'], [], 'False PluginsUnservable', 'ArchiveDisabled: p1:1.'],
  [['Corrupt'], ['broken'], 'False PluginsUnservable', 'Corrupt: p0:1.'],
  [['NotListed'], ['broken'], 'Unknown ResolutionDegraded', 'pack broken cannot be read'],
  [['Stored', 'Unchecked'], [], 'Unknown ResolutionDegraded', 'The site is down. Not checked: p1:1.'],
  [Array(45).fill('NotStored'), [], 'False WaitingForUpdateCenter', 'p39:1 and 5 more. Push'],
])('verdict %#', (states, unreadable, outcome, words) => {
  const { status, reason, message } = verdictOn(findings(states), unreadable);
  expect(`${status} ${reason}`).toBe(outcome);
  expect(message).toContain(words);
});

test('a verdict counts only for its own closure, and for the spec that it was made on', () => {
  const status = {
    observedGeneration: 1,
    verdicts: [{ revision: 'a', status: 'True', reason: 'Servable', message: '' }],
  };
  expect(servableVerdict({ metadata: { generation: 1 }, status }, 'a').status).toBe('True');
  expect(servableVerdict({ metadata: { generation: 1 }, status }, 'b').status).toBe('Unknown');
  expect(servableVerdict({ metadata: { generation: 2 }, status }, 'a').status).toBe('Unknown');
});
