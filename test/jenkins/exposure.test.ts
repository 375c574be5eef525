import { describe, expect, test } from 'vitest';
import { differingAdvisories, exposureOf, isConcernedBy } from '../../src/jenkins/exposure/assess.ts';
import { exposureView } from '../../src/jenkins/exposure/view.ts';
import { catalogOf } from '../../src/jenkins/plugins/catalog.ts';
import { release } from './plugins/releases.ts';

const [earlier, now] = ['2030-01-01T00:00:00.000Z', new Date('2030-02-01')];
const warning = (plugin, pattern) => ({
  id: `S-${plugin ?? 'core'}`,
  plugin,
  message: '',
  url: '',
  patterns: [pattern],
});
const advisories = [warning(undefined, '2.516.1'), warning('git', '1'), warning('slack', '1'), warning('ldap', '.*')];
const notices = catalogOf(['git:2', 'slack:2', 'ldap:2'].map(release), { advisories });
const blueprint = ({ git = 2, extras = [], image = undefined } = {}) => ({
  revision: { core: '2.528.3', plugins: [release(`git:${git}`)] },
  bundle: { extras: extras.map(release) },
  edits: { image },
});
const report = (version, ...pins) => ({ version, plugins: pins.map((pin) => ({ ...release(pin), active: true })) });
const known = (plugin, source = 'Profile', more = {}) => ({
  id: `S-${plugin}`,
  plugin,
  version: '1',
  source,
  since: earlier,
  ...more,
});
const had = (...advisories) => ({ exposure: { pod: 'before', advisories } });

describe('a controller', () => {
  const assess = ({ status = {}, ...evidence }) =>
    exposureOf(
      {
        applied: blueprint(),
        notices,
        ...evidence,
        status: { phase: 'Connected', applied: { pod: 'now' }, ...status },
      },
      now,
    );

  test.each([
    ["is exposed by its profile's plugin", { applied: blueprint({ git: 1 }) }, ['S-git Profile']],
    ["by its bundle's", { applied: blueprint({ extras: ['slack:1'] }) }, ['S-slack Bundle']],
    ['by one that was installed by hand', { report: report('2.528.3', 'git:2', 'ldap:1') }, ['S-ldap Manual']],
    ["by its image's tag", { applied: blueprint({ image: 'own:2.516.1' }) }, ['S-core Image']],
    [
      'by what its image really holds',
      { applied: blueprint({ image: 'own:2.528.3' }), report: report('2.516.1') },
      ['S-core Image'],
    ],
    [
      'by what that image was seen to hold',
      {
        applied: blueprint({ image: 'own' }),
        status: { jenkinsVersion: '2.516.1', lastGood: { imageOverride: 'own' } },
      },
      ['S-core Image'],
    ],
    [
      'until Jenkins confirms a release',
      { status: { ...had(known('git')), release: { state: 'Replacing' } } },
      ['S-git Profile'],
    ],
    [
      'and no longer',
      { status: { ...had(known('git')), release: { state: 'Replacing' } }, report: report('2.528.3', 'git:2') },
      [],
    ],
    ['by a plugin of its own while it is silent', { status: had(known('ldap', 'Manual')) }, ['S-ldap Manual']],
  ])('%s', (_, evidence, open) => {
    const { advisories, incomplete } = assess(evidence);
    expect([advisories.map(({ id, source }) => `${id} ${source}`), incomplete]).toEqual([open, undefined]);
  });

  test('keeps the time since which it is exposed', () => {
    const { advisories } = assess({ applied: blueprint({ git: 1, extras: ['slack:1'] }), status: had(known('git')) });
    expect(advisories).toMatchObject([{ since: earlier }, { since: now.toISOString(), fixedIn: '2' }]);
  });

  test.each([
    ['no advisories are at hand', { notices: undefined }],
    ['it has changed since they were', { notices: undefined, status: had() }],
    ['its blueprint is lost', { applied: undefined, status: had() }],
    ['its core is not known', { applied: blueprint({ image: 'own:latest' }) }],
    ['its Jenkins does not answer', { status: { phase: 'Running' } }],
  ])('is not assessed when %s', (_, evidence) => {
    const controller = { metadata: { name: 'ci' }, status: { applied: {}, exposure: assess(evidence) } };
    expect(
      exposureView({ controllers: [controller], profiles: [], candidates: [], acceptances: [] }, now).unassessed,
    ).toHaveLength(1);
  });
});

describe('a change of the advisories', () => {
  const status = { jenkinsVersion: '2.528.3', plugins: { unlocked: [{ id: 'ssh', version: '1' }] } };
  const applied = blueprint({ extras: ['jira:1'] });
  const fixed = warning('git', '1');

  test.each([
    ['its core', [], [warning(undefined, '2.528.3')], true],
    ["its profile's plugin", [], [warning('git', '2')], true],
    ["its bundle's plugin", [], [warning('jira', '1')], true],
    ['a plugin that was installed by hand', [], [warning('ssh', '1')], true],
    ['one that is withdrawn', [warning('git', '2')], [], true],
    ['one that is narrowed', [warning('git', '.*')], [fixed], true],
    ['an older core', [], [warning(undefined, '2.516.1')], false],
    ['an older version', [], [fixed], false],
    [
      'another plugin, beside one that stays open',
      [warning('git', '2')],
      [warning('git', '2'), warning('ldap', '.*')],
      false,
    ],
  ])('about %s', (_, before, after, wakes) => {
    expect(isConcernedBy(differingAdvisories(before, after), status, applied)).toBe(wakes);
  });
});

describe('the view', () => {
  const controller = (name, entry, profile = 'lts') => ({
    metadata: { namespace: 'ci', name },
    status: { applied: { profile: profile || undefined }, lastGood: { revision: 'old' }, ...had(entry) },
  });
  const profile = (open?, spec = {}) => ({
    metadata: { name: 'lts' },
    spec: { channel: 'lts', version: '2.528', ...spec },
    status: { revision: open ? 'old' : 'new', advisories: open ? [known('git', 'Profile', open)] : [] },
  });
  const candidate = (updates, phase) => ({
    metadata: { name: updates },
    spec: { profileRef: 'lts', updates },
    status: { phase, changes: { advisoriesFixed: [known('git')] } },
  });
  const failed = (resolved) => ({
    ...candidate('Core', 'Failed'),
    status: { phase: 'Failed', conditions: [{ type: 'Resolved', status: resolved }] },
  });
  const needsCore = (spec?) => [profile({ reason: 'NeedsNewerCore' }, spec)];
  const view = (seen) =>
    exposureView(
      {
        controllers: [controller('a', known('git'))],
        profiles: [profile({})],
        candidates: [],
        acceptances: [],
        ...seen,
      },
      now,
    );
  const own = (entry, profile?) => ({ controllers: [controller('a', entry, profile)] });

  test.each([
    [{ candidates: [candidate('Core', 'Ready'), candidate('Security', 'Ready')] }, 'Promote', 'Promote Security.'],
    [{ candidates: [candidate('Core', 'Ready'), candidate('Security', 'Pending')] }, 'Promote', 'Promote Core.'],
    [{ candidates: [candidate('Security', 'Promoted')] }, 'Promote', 'was undone'],
    [{ profiles: [profile()], candidates: [candidate('Security', 'Promoted')] }, 'Release', 'lts has the fix'],
    [{ profiles: [profile({ reason: 'NoFixedRelease', detail: 'None.' })] }, 'WaitForFix', 'None.'],
    [
      { profiles: [profile({ reason: 'NeedsNewerCore' })], candidates: [candidate('Core', 'Ready')] },
      'Promote',
      'Core',
    ],
    [
      { profiles: [profile({ reason: 'NeedsNewerCore' })], candidates: [candidate('Core', 'Superseded')] },
      'ChangeLine',
      'newer LTS line',
    ],
    [{ profiles: [profile({ reason: 'Held', detail: 'Remove the hold.' })] }, 'Edit', 'Remove the hold.'],
    [{ profiles: needsCore({ version: '2.528.1' }) }, 'Edit', 'lts stays on 2.528.1'],
    [{ profiles: needsCore({ channel: 'weekly', version: '2.540' }) }, 'Edit', 'lts stays on 2.540'],
    [{ profiles: needsCore(), candidates: [failed('True')] }, 'Edit', 'Core may do, but its plugins are in conflict'],
    [{ profiles: needsCore(), candidates: [failed('False')] }, 'ChangeLine', 'newer LTS line'],
    [
      {
        profiles: [profile({ reason: 'Held', detail: 'Remove it.' })],
        candidates: [candidate('Security', 'Promoted')],
      },
      'Edit',
      'Remove it.',
    ],
    [{ profiles: [] }, 'Unknown', 'cannot be read'],
    [own(known('slack', 'Bundle', { fixedIn: '2' })), 'Edit', 'Pin slack at 2'],
    [own(known('ldap', 'Bundle')), 'WaitForFix', 'No release of ldap'],
    [own(known(undefined, 'Image')), 'Edit', 'resourceOverlay.image'],
    [own(known('git'), ''), 'Edit', 'baseline'],
  ])('case %# leads to %s: %s', (seen, step, message) => {
    expect(view(seen).items[0].steps).toMatchObject([{ step, message: expect.stringContaining(message) }]);
  });

  test('puts what can be acted on before what can only wait', () => {
    const waiting = ['a', 'b'].map((name) => controller(name, known('ant', 'Bundle')));
    const controllers = [...waiting, controller('c', known('slack', 'Bundle', { fixedIn: '2' }))];
    expect(view({ controllers }).items.map(({ id }) => id)).toEqual(['S-slack', 'S-ant']);
  });

  test('gathers controllers, and puts an accepted advisory last until its acceptance ends', () => {
    const later = known('git', 'Profile', { since: now.toISOString() });
    const controllers = [
      controller('a', later),
      controller('b', known('git')),
      controller('c', known('ldap', 'Bundle')),
    ];
    const until = (until) =>
      view({ controllers, acceptances: [{ spec: { advisory: 's-GIT', reason: 'Unused', until } }] }).items;
    expect(until('2030-02-02T00:00:00Z')).toMatchObject([
      { id: 'S-ldap', accepted: undefined },
      { id: 'S-git', controllers: 2, since: earlier, profiles: ['lts'], accepted: { reason: 'Unused' } },
    ]);
    expect(until('2030-02-01T00:00:00Z')[0]).toMatchObject({ id: 'S-git', accepted: undefined });
  });
});
