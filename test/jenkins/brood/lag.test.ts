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

/** Who must wait, where `target` in wave 1 is due, and `other` has this status. */
function tooEarly(status, { target = advance, wave = 0, defaults = {}, metadata = {} } = {}) {
  const other = controller('other', { spec: { rolloutWave: wave }, status });
  Object.assign(other.metadata, metadata);
  const due = controller('target', { spec: { rolloutWave: 1 }, status: target });
  const next = nextOperation(sourcesWith([other, due], { defaults }), now);
  expect(next.spec.targets.names).toEqual(['team/target']);
  return next.tooEarly;
}

test.each([
  ['a revision', unseen, {}],
  ['the turn of the dial', says('UpgradePending', 'True', 'ManualPolicy'), {}],
  ['the end of a halt', says('UpgradePending', 'True', 'Halted'), {}],
  ['new settings', onNew, { target: newSettings }],
  ['new defaults', onNew, { defaults: { controllerDefaults: { resourceOverlay: { javaOpts: '-Xmx2g' } } } }],
  ['an edit of its spec', onNew, { metadata: { generation: 2 } }],
])('a later wave waits for a controller that has yet to see %s', (_, status, world) => {
  expect(tooEarly(status, world)).toEqual([expect.stringMatching(/^team\/target: It waits for team\/other,/)]);
});

test.each([
  ['is up to date', onNew, {}],
  ['is in the same wave', unseen, { wave: 1 }],
  ['is in a later wave', unseen, { wave: 2 }],
  ['lags where there is one wave', unseen, { defaults: { execution: { order: 'name' } } }],
  ["lags beside an owner's edit", unseen, { target: { ...onNew, due: { revision: 'new', causes: ['Edit'] } } }],
  ['has settings of its own', { ...onNew, desired: blueprint('new', { settings: 'own' }) }, { target: newSettings }],
  ['is not Connected', { ...unseen, phase: 'Failed' }, {}],
  ['is being deleted', unseen, { metadata: { deletionTimestamp: now.toISOString() } }],
  ['is blocked', { ...unseen, ...says('UpgradeBlocked', 'True') }, {}],
  ['is Stalled', { ...unseen, ...says('Stalled', 'True', 'Stalled') }, {}],
  ['has lost its profile', { ...unseen, ...says('ProfileResolved', 'False') }, {}],
])('nobody waits for a controller that %s', (_, status, world) => {
  expect(tooEarly(status, world)).toEqual([]);
});
