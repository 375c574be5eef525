import { expect, test } from 'vitest';
import { nextOperation } from '../../../src/jenkins/brood/automatic/decide.ts';
import { blueprint, controller, now, sourcesWith } from './fleet.ts';

const says = (type, status, reason?) => ({ conditions: [{ type, status, reason }] });
const unseen = { desired: blueprint('old') };
const advance = { due: { revision: 'new', causes: ['Advance'] } };
const onNew = { applied: blueprint('new') };
const newSettings = {
  ...{ ...onNew, desired: blueprint('new', { settings: 'changed' }) },
  due: { revision: 'new', causes: ['Settings'] },
};

const inWave = (name, rolloutWave, status) => controller(name, { spec: { rolloutWave }, status });
const edit = { ...onNew, due: { revision: 'new', causes: ['Edit'] } };

function next(fleet, world?) {
  const { spec, waitsFor } = nextOperation(sourcesWith(fleet, world), now);
  return { names: spec?.targets.names, waitsFor };
}

/** What follows where `target` in wave 1 is due, and `other` has this status. */
function beside(status, { target = advance, wave = 0, defaults = {}, metadata = {} } = {}) {
  const other = inWave('other', wave, status);
  Object.assign(other.metadata, metadata);
  return next([other, inWave('target', 1, target)], { defaults });
}

test.each([
  ['a revision', unseen, {}],
  ['the turn of the dial', says('UpgradePending', 'True', 'ManualPolicy'), {}],
  ['the end of a halt', says('UpgradePending', 'True', 'Halted'), {}],
  ['new settings', onNew, { target: newSettings }],
  ['new defaults', onNew, { defaults: { controllerDefaults: { resourceOverlay: { javaOpts: '-Xmx2g' } } } }],
  ['an edit of its spec', onNew, { metadata: { generation: 2 } }],
])('a later wave waits for a controller that has yet to see %s', (_, status, world) => {
  expect(beside(status, world)).toEqual({ waitsFor: 'team/other' });
});

test.each([
  ['is up to date', onNew, {}],
  ['is in the same wave', unseen, { wave: 1 }],
  ['is in a later wave', unseen, { wave: 2 }],
  ['lags where there is one wave', unseen, { defaults: { execution: { order: 'name' } } }],
  ["lags beside an owner's edit", unseen, { target: edit }],
  ['has settings of its own', { ...onNew, desired: blueprint('new', { settings: 'own' }) }, { target: newSettings }],
  ['is not Connected', { ...unseen, phase: 'Failed' }, {}],
  ['is being deleted', unseen, { metadata: { deletionTimestamp: now.toISOString() } }],
  ['is blocked', { ...unseen, ...says('UpgradeBlocked', 'True') }, {}],
  ['is Stalled', { ...unseen, ...says('Stalled', 'True', 'Stalled') }, {}],
  ['has lost its profile', { ...unseen, ...says('ProfileResolved', 'False') }, {}],
])('nobody waits for a controller that %s', (_, status, world) => {
  expect(beside(status, world)).toEqual({ names: ['team/target'] });
});

test("while later waves wait, the lagging one's own wave goes on, and so do owners' edits", () => {
  const fleet = [inWave('lags', 0, unseen), inWave('later', 1, advance), inWave('edited', 2, edit)];
  expect(next([...fleet, inWave('peer', 0, advance)])).toEqual({ names: ['team/peer'], waitsFor: 'team/lags' });
  expect(next(fleet)).toEqual({ names: ['team/edited'], waitsFor: 'team/lags' });
});

test.each(['aaa', 'zzz'])('settings go wave by wave, though some take a revision with them: %s', (settings) => {
  const desired = blueprint('new', { settings });
  const alone = { ...newSettings, desired };
  const both = { desired, due: { revision: 'new', causes: ['Advance', 'Settings'] } };
  const fleet = [inWave('d', 2, both), inWave('c', 1, alone), inWave('b', 1, both), inWave('a', 0, both)];
  expect(next(fleet).names).toEqual(['team/a', 'team/b']);
  expect(next(fleet.slice(0, 2)).names).toEqual(['team/c']);
});
