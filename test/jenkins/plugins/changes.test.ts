import { expect, test } from 'vitest';
import { exposures } from '../../../src/jenkins/plugins/advisories.ts';
import { catalogOf } from '../../../src/jenkins/plugins/catalog.ts';
import { changesBetween } from '../../../src/jenkins/plugins/changes.ts';
import { pinConflicts } from '../../../src/jenkins/plugins/pins.ts';
import { release } from './releases.ts';

const advisory = (id: string, plugin: string | undefined, ...patterns: string[]) => ({
  id,
  plugin,
  patterns,
  message: id,
  url: '',
});

test.each([
  [['1|2'], false],
  [['1', '1[.]2'], true],
  [[], true],
  [['('], true],
])('the patterns %j affect version 1.2: %s', (patterns, affected) => {
  const open = exposures({ core: '2.528.1', plugins: [release('git:1.2')] }, [advisory('S-1', 'git', ...patterns)]);
  expect(open).toHaveLength(affected ? 1 : 0);
});

test('changes name what moves, what may break, and what is fixed', () => {
  const before = { core: '2.528.1', plugins: ['git:1', 'auth:3', 'old:1', 'gone:1'].map(release) };
  const offered = [
    { ...release('git:2'), compatibleSince: '1' },
    { ...release('auth:4'), compatibleSince: '4' },
    release('new:1'),
  ];
  const catalog = catalogOf(offered, {
    advisories: [advisory('S-1', undefined, '2.528.1'), advisory('S-2', 'git', '1'), advisory('S-2', 'gone', '.*')],
    deprecations: new Map([['gone', 'https://example.com']]),
  });
  const changes = changesBetween(before, { core: '2.528.3', plugins: [...offered, release('gone:1')] }, catalog);
  expect(changes).toEqual({
    added: [{ id: 'new', version: '1' }],
    updated: [
      { id: 'git', from: '1', to: '2' },
      { id: 'auth', from: '3', to: '4', compatibleSince: '4' },
    ],
    removed: [{ id: 'old', version: '1' }],
    withdrawn: [{ id: 'gone', version: '1' }],
    deprecated: [{ id: 'gone', url: 'https://example.com' }],
    advisoriesFixed: [
      { id: 'S-1', version: '2.528.1', message: 'S-1', url: '' },
      { id: 'S-2', plugin: 'git', version: '1', message: 'S-2', url: '' },
    ],
    advisoriesRemaining: [{ id: 'S-2', plugin: 'gone', version: '1', message: 'S-2', url: '' }],
  });
});

test('a pin conflicts when the set has another version, or needs a newer one', () => {
  const set = ['git:2 ldap:5?', 'ant:1.0', 'junit:1'].map(release);
  const pins = ['git:1', 'ant:1', 'ldap:4', 'slack:1'].map(release);
  expect(pinConflicts([...pins, { id: 'junit' }], set)).toMatchObject([
    { id: 'git', pinned: '1', required: '2' },
    { id: 'ldap', pinned: '4', required: '5' },
  ]);
});
