import { afterEach, beforeEach, describe, expect, onTestFailed, test } from 'vitest';
import { operations } from '../../src/jenkins/kinds/brood-operation.ts';
import { candidates } from '../../src/jenkins/kinds/candidate.ts';
import { controllers } from '../../src/jenkins/kinds/controller.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { userOf } from '../api/rest.ts';
import { useSandbox } from '../sandbox.ts';
import { executablePath, launch, NO_BROWSER } from './chromium.js';
import { addFleet, MARKUP } from './fleet.ts';
import { button, card, confirm, go, link, openTab, row, shows, signIn, TIME_ZONE } from './tab.ts';

async function start() {
  const sandbox = await useSandbox({
    api: true,
    kubelet: { initContainers: 'skip', volumeLagMs: 0 },
    values: { bios: { pollSeconds: 0.25 } },
  });
  const browser = await launch();
  sandbox.defer(() => browser.close());
  const [promoter, viewer, fleet, tab] = await Promise.all([
    sandbox.addUser('promoter', 'instar-promoter'),
    sandbox.addUser('viewer', 'instar-viewer'),
    addFleet(sandbox),
    openTab(browser, sandbox.api.url),
  ]);
  return { sandbox, promoter, viewer, fleet, ...tab };
}

if (!executablePath) console.warn(`The dashboard's tests are skipped: ${NO_BROWSER}.`);
const { sandbox, promoter, viewer, fleet, page, faults } = executablePath ? await start() : {};

let signedIn = '';
async function visit(path: string, { token } = promoter) {
  if (signedIn !== token) {
    if (signedIn) await button(page, 'Sign out').click();
    else await page.goto('/');
    await signIn(page, token);
    await page.getByRole('navigation').waitFor();
    signedIn = token;
  }
  await go(page, path);
}
const head = () => page.locator('.page-head');
const main = () => page.locator('main');

// The tests are one story, on one fleet and in one tab, and run in order.
describe.skipIf(!executablePath)('the dashboard', () => {
  beforeEach(() => onTestFailed(async () => console.log(await page.locator('body').innerText())));
  afterEach(() => {
    expect(faults.splice(0)).toEqual([]);
  });

  test('asks for a token, turns a bad one away, and then opens the link that was shared', async () => {
    await page.goto('/controllers?q=2.516');
    await signIn(page, 'not-a-token');
    await shows(page.getByRole('alert'), 'does not accept this token');
    await signIn(page, 'töken');
    await shows(page.getByRole('alert'), 'one word of ASCII');
    await signIn(page, ` Bearer ${viewer.token} `);
    await expect.poll(() => page.locator('tbody a').allInnerTexts()).toEqual(['ci/archive']);

    await page.reload();
    await button(page, 'Sign out').click();
    await page.getByLabel('Kubernetes token').waitFor();
    expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).toBe('[{},{}]');
  });

  test('behind a proxy, needs no sign-in; is used by keyboard; and keeps its theme', async () => {
    await page.setExtraHTTPHeaders({ 'x-forwarded-access-token': viewer.token });
    await page.goto('/');
    await shows(card(page, 'Waiting for a person'), 'current-2-528-3');
    await shows(card(page, 'What runs where'), /2\.528\.1 current\s+3 controllers/);
    await shows(row(card(page, 'Open advisories'), 'SECURITY-9001'), '4 controllers');
    expect(await button(page, 'Sign out').count()).toBe(0);

    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('searchbox').waitFor();
    await page.keyboard.type('/shop');
    await expect.poll(() => page.locator('tbody a').allInnerTexts()).toEqual(['ci/shop']);
    expect(page.url()).toMatch(/\/controllers\?q=shop$/);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await background()).toBe('rgb(245, 246, 250)');
    await button(page, 'Theme: system').click();
    await page.reload();
    await expect.poll(background).toBe('rgb(14, 16, 24)');
    await page.setExtraHTTPHeaders({});
  });

  test('lets a viewer see everything and change nothing', async () => {
    await fleet.putBundle('web', '2');
    const spec = { action: { verb: 'restart' }, targets: { names: ['shop'] }, suspend: true };
    await sandbox.client.create(operations, { metadata: { namespace: 'ci', name: 'paused' }, spec });
    await visit('/', viewer);
    const writes = [];
    page.on('request', (request) => request.method() === 'GET' || writes.push(request.url()));
    const buttons = {
      '/versions': ['Promote', 'Refresh', 'Switch to auto'],
      '/advisories': ['Accept'],
      '/controllers/ci/web': ['Reload', 'Restart', 'Skip'],
      '/operations': ['New operation'],
      '/operations/ci/paused': ['Resume', 'Cancel'],
      '/bios/db?server=db-1': ['Approve 4 servers', 'Approve', 'Suspend'],
    };
    for (const [path, names] of Object.entries(buttons)) {
      await go(page, path);
      for (const name of names) {
        const barred = button(page, name).first();
        expect(await barred.getAttribute('title')).toBe('Your account may not do this.');
        expect(await barred.isDisabled()).toBe(true);
        await barred.press('Enter');
        await shows(page.locator('output'), 'Your account may not do this.');
        expect(await page.getByRole('dialog').count()).toBe(0);
      }
    }
    expect(writes).toEqual([]);
  });

  test('shows who runs a plugin, and why it is there', async () => {
    await visit('/plugins', viewer);
    await shows(main(), /git\s+4\s+5\.8\.0 on 3\s+5\.7\.0 on 1/);
    await link(row(main(), '5.8.0 on 3'), '5.7.0 on 1').click();
    await expect.poll(() => page.locator('tbody td:first-child').allInnerTexts()).toEqual(['ci/archive']);
    await page.goBack();
    await link(page, 'credentials').click();
    await shows(row(main(), 'ci/archive'), /1447\S+\s+Profile\s+Needed by git\./);
    await go(page, '/plugins?id=git-plugin');
    await link(main(), 'git').click();
    await shows(row(main(), 'ci/ledger'), 'The profile current asks for it. Its bundle asks for it.');
  });

  test('says what is forbidden, empty or missing', async () => {
    await sandbox.addNamespace('bare');
    // A cluster puts this in every namespace, and the sandbox does not.
    await sandbox.client.create(configMaps, { metadata: { namespace: 'bare', name: 'kube-root-ca.crt' } });
    const tenant = await sandbox.addUser('tenant', 'instar-viewer', 'bare');
    await expect.poll(async () => (await userOf(sandbox, tenant).ok('me')).can.readControllers).toBe(true);
    await visit('/versions', tenant);
    await shows(main(), 'You may not see this');
    await link(page, 'Controllers').click();
    await shows(main(), 'No controllers');
    await go(page, '/controllers/bare/gone');
    await shows(main(), 'There is no Controller named bare/gone');
    await go(page, '/no/such/page');
    await shows(main(), 'There is no such page');
  });

  test('skips a bundle version, and reloads the next', async () => {
    await visit('/controllers/ci/web');
    await shows(card(page, 'Bundle timing'), /Reload automatically\s+Off/);
    await confirm(button(page, 'Skip'), 'Skip version 2?');
    await shows(row(card(page, 'Bundle updates'), 'Skip'), /Dashboard\s+Succeeded/);
    expect((await fleet.controller('web')).status.bundle.available).toMatchObject({ version: '2', state: 'Skipped' });

    // A version that arrives while the dialog is open is not the one that was confirmed.
    await button(page, 'Reload').click();
    await fleet.putBundle('web', '3');
    await shows(page.locator('section[aria-label="Configuration bundle"]'), /Available\s+3/);
    await button(page.getByRole('dialog'), 'Reload').click();
    await shows(page.getByRole('dialog').getByRole('alert'), 'names another');
    await page.keyboard.press('Escape');

    await confirm(button(page, 'Reload'), 'Reload version 3?');
    await shows(card(page, 'Configuration bundle'), /Applied\s+3/);
    expect(sandbox.kubelet.jenkins.counts('ci', 'web')).toMatchObject({ boots: 1, reloads: 1 });
  });

  test('keeps outside text as text, links only to the web, and runs under its CSP', async () => {
    await fleet.putBundle('web', MARKUP, { 'jenkins.yaml': `"${MARKUP}": {}` });
    for (const path of [
      '/controllers/ci/web',
      '/bios/db',
      '/activity',
      '/advisories',
      '/versions/current-2-528-3',
      '/',
    ]) {
      await visit(path);
      await shows(main(), MARKUP);
      expect(await main().locator('img').count()).toBe(0);
    }
    expect(await link(page, 'SECURITY-9001').getAttribute('href')).toBe('https://example.com/advisories/SECURITY-9001');

    // The operator drops such links too, so these are put into the answer on its way.
    const urls = ['javascript:alert(1)', 'data:text/html,x', ' javascript://https://example.com', '//example.com'];
    await page.route('**/api/v1/overview', async (route) => {
      const json = await (await route.fetch()).json();
      const advisories = urls.map((url, index) => ({ ...json.advisories[0], id: `LINK-${index}`, url }));
      await route.fulfill({ json: { ...json, advisories } });
    });
    await go(page, '/activity');
    await link(page, 'Overview').click();
    await shows(card(page, 'Open advisories'), 'LINK-3');
    expect(await card(page, 'Open advisories').locator('a:not([href^="/advisories"])').count()).toBe(0);
    await page.unrouteAll({ behavior: 'wait' });

    // This also shows that a violation would be noticed in any other test.
    expect(faults).toEqual([]);
    await page.evaluate(() =>
      document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' })),
    );
    await expect.poll(() => faults.length).toBe(1);
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
    faults.length = 0;
    await fleet.putBundle('web', '3');
  });

  test('leads from an advisory to its controllers and its fix, accepts one, and refreshes a profile', async () => {
    await visit('/');
    await link(row(card(page, 'Open advisories'), 'SECURITY-9002'), '4 controllers').click();
    const fixable = card(page, 'SECURITY-9002 in git-client');
    await shows(fixable, /Change line.*needs Jenkins 2\.528\.1.*ci\/archive\s+6\.3\.0.*Promote.*ci\/shop/s);
    await fixable.getByRole('link', { name: /^Promote current-security-/ }).click();
    await shows(main(), /Security fixes\s+on 2\.528\.1/);
    await shows(row(card(page, 'Advisories'), 'SECURITY-6666'), /Still open\s+No release of git on offer/);

    await link(page, 'Advisories').click();
    const unfixed = card(page, 'SECURITY-6666 in git');
    await button(unfixed, 'Accept').click();
    await button(page.getByRole('dialog'), 'Accept').click();
    await shows(page.getByRole('alert'), 'Give a reason.');
    await page.getByLabel('Reason').fill(MARKUP);
    await page.getByLabel('Last day').fill('2099-01-31');
    await button(page.getByRole('dialog'), 'Accept').click();
    await shows(unfixed, `by default:promoter\n\n${MARKUP}`);
    await link(page, 'Overview').click();
    await shows(page.locator('.figures'), /Open advisories\s+2\s+1 more accepted/);
    await page
      .locator('.figures')
      .getByRole('link', { name: /Open advisories/ })
      .click();
    await fixable.waitFor();
    expect(await unfixed.count()).toBe(0);
    await page.getByRole('searchbox').fill('6666');
    await shows(main(), 'No advisories match');
    await page.getByRole('button', { name: /^All / }).click();
    await unfixed.waitFor();
    expect(await fixable.count()).toBe(0);
    await confirm(button(unfixed, 'Withdraw'), 'It counts again');
    await button(unfixed, 'Accept').waitFor();

    await link(page, 'Versions').click();
    await confirm(button(row(card(page, 'Profiles'), 'current'), 'Refresh'), 'Nothing restarts');
    await shows(page.getByRole('article', { name: /^current-plugins-/ }), /Ready.*Plugin updates/s);
  });

  test('rehearses a candidate, and shows who fails and why', async () => {
    const crashes = ({ name, core }) => name.startsWith('shop-rehearsal') && core === '2.528.3';
    const lift = sandbox.kubelet.jenkins.faults.crashAtBoot.add(crashes);
    await visit('/versions/current-2-528-3');
    await confirm(
      button(head(), 'Rehearse'),
      'This rehearses on 3 controllers, at most 1 at a time, and restarts none',
    );
    await shows(card(page, 'Rehearsal'), 'Rehearsed on 3 of 3 controllers; 1 does not boot');
    lift();
    await link(card(page, 'Rehearsal'), 'ci/shop').click();
    await card(page, 'Rehearsals').getByText('Log of the copy').click();
    await shows(card(page, 'Rehearsals'), /current-2-528-3.*Failed.*Failed to initialize Jenkins/s);
  });

  test('promotes under the manual policy, which holds the controllers', async () => {
    await visit('/versions');
    const candidate = page.getByRole('article', { name: 'current-2-528-3' });
    await shows(candidate, 'Pre-flight flagged 1 of 3 controllers');
    await shows(candidate, /ci\/ledger\s+The bundle pins git/);
    expect((await candidate.getByRole('listitem').allTextContents()).join()).toMatch(
      /^Resolved: True,ClosureClean: True,CoreCompatOK: True,PluginsServable: True,PreflightChecked: True,Promoted: (False|Unknown)$/,
    );
    await link(page, 'current-2-528-3').click();
    await shows(row(card(page, 'Plugin changes'), '5.10.1'), '5.8.0');
    await shows(row(card(page, 'Advisories'), 'SECURITY-9002'), 'Fixed');
    await page.goBack();

    await button(candidate, 'Promote').click();
    await shows(page.getByRole('dialog'), 'This holds 3 controllers on line 2.528');
    await page.getByLabel('Reason').fill(MARKUP);
    await button(page.getByRole('dialog'), 'Promote').click();
    await candidate.waitFor({ state: 'detached' });
    const promoted = page.locator('details tr', { hasText: 'current-2-528-3' });
    expect(await promoted.isVisible()).toBe(false);
    await main().getByText('History').click();
    await shows(promoted, /Promoted.*default:promoter/s);
    expect((await sandbox.client.get(candidates, { name: 'current-2-528-3' })).spec.approval.by).toBe(
      promoter.username,
    );

    await go(page, '/controllers/ci/ledger');
    await shows(head(), 'Upgrade pending release');
    const overlay = (resourceOverlay) =>
      sandbox.client.patch(controllers, { namespace: 'ci', name: 'ledger' }, { spec: { resourceOverlay } });
    await overlay({ image: 'jenkins/jenkins:2.516.1' });
    await shows(page.getByRole('alert'), /Upgrade blocked.*2\.516\.1/s);
    expect(await head().innerText()).not.toContain('pending release');
    await overlay(null);
    await shows(head(), 'Upgrade pending release');
  });

  test('cancels one operation, and suspends and resumes another', async () => {
    await visit('/operations/ci/paused');
    await confirm(button(page, 'Cancel'), 'It ends for good');
    await shows(head(), 'Canceled');
    expect(await head().getByRole('button').count()).toBe(0);

    const build = sandbox.kubelet.jenkins.get('ci', 'archive').startBuild({ kind: 'freestyle' });
    await go(page, '/operations/new?mode=restart&names=ci/archive');
    await button(page, 'Preview').click();
    await confirm(button(page, 'Start'), 'restarts 1 controller');
    await shows(row(card(page, 'Targets'), 'archive'), 'Dispatched');
    await confirm(button(page, 'Suspend'), 'No further controller starts');
    await shows(head(), 'Suspended');
    await shows(row(card(page, 'Targets'), 'archive'), 'Pending');
    await confirm(button(page, 'Resume'), '1 restarts: ci/archive');
    build.finish();
    await shows(head(), 'Succeeded');
  });

  test('releases a held controller after a preview', async () => {
    await visit('/controllers/ci/shop');
    await shows(head(), 'Upgrade pending release');
    await link(page, 'Release…').click();
    await page.getByLabel('Controllers by name').fill('ci/shop, ci/web');
    await button(page, 'Preview').click();
    await shows(row(card(page, 'Preview'), 'ci/shop'), /2\.528\.1.*2\.528\.3.*Roll/s);
    expect((await fleet.controller('shop')).status.jenkinsVersion).toBe('2.528.1');

    await confirm(button(page, 'Start'), 'restarts 2 controllers, at most 1 at a time');
    await shows(head(), /Succeeded\s+Release held upgrade, started by default:promoter/);
    await shows(card(page, 'Progress'), /Wave 0\s+1 of 1 ended\s+Wave 1\s+1 of 1 ended/);
    await link(card(page, 'Targets'), 'ci/shop').click();
    await shows(main(), /Jenkins\s+2\.528\.3/);
    expect(await head().innerText()).not.toContain('pending release');
  });

  test('explains a failed target, and a failure of the whole operation', async () => {
    await visit('/operations/new');
    await page.getByLabel('Move to version').check();
    await page.getByLabel('Or by label').fill('team web');
    await button(page, 'Preview').click();
    await shows(page.getByRole('alert'), '"team web" is not a label');
    await page.getByLabel('Or by label').clear();
    await page.getByLabel('Controllers by name').fill('ledger');

    const version = page.getByLabel('Version or line', { exact: true });
    await version.fill('2.999');
    await button(page, 'Preview').click();
    await shows(card(page, 'Preview').getByRole('alert'), '2.999');
    expect(await button(page, 'Start').isDisabled()).toBe(true);

    await page.getByLabel('Pick a version').selectOption({ label: 'Line 2.516, now 2.516.1 (previous)' });
    expect([await version.inputValue(), await button(page, 'Start').count()]).toEqual(['2.516', 0]);
    await button(page, 'Latest LTS').click();
    expect(await version.inputValue()).toBe('2.528');
    await button(page, 'Preview').click();
    await confirm(button(page, 'Start'), 'Move to 2.528?');
    await shows(row(card(page, 'Targets'), 'ci/ledger'), /Failed.*git.*5\.8\.0/s);

    const spec = { action: { verb: 'upgrade', upgrade: { targetVersion: '2.999' } }, targets: { selector: {} } };
    await sandbox.client.create(operations, { metadata: { namespace: 'ci', name: 'nowhere' }, spec });
    await link(page, 'Operations').click();
    await link(page, 'ci/nowhere').click();
    await shows(head(), /Failed\s+Move to 2\.999, started by/);
    await shows(page.getByRole('alert'), /profile.*2\.999|2\.999.*profile/i);
  });

  test('promotes under the auto policy, which rolls the controllers', async () => {
    await visit('/versions');
    await confirm(button(page, 'Switch to auto'), /restarts 1 controller.*ci\/ledger/s);
    await confirm(button(page, 'Promote'), 'This rolls 1 controller on line 2.516');
    await shows(card(page, 'Open candidates'), 'No open candidates');
    await link(page, 'Controllers').click();
    await shows(row(page, 'ci/archive'), /Connected\s+2\.516\.3/);
  });

  test('shows a plugin in the way, accepts its removal, and shows the log of a boot that fails', async () => {
    const { jenkins } = sandbox.kubelet;
    jenkins.find('ci', 'shop').installPlugin('mine', '1');
    const spec = { resourceOverlay: { javaOpts: '-Xmx2g' } };
    await sandbox.client.patch(controllers, { namespace: 'ci', name: 'shop' }, { spec });
    await visit('/controllers/ci/shop');
    await shows(row(card(page, 'Health'), 'Plugins'), /Warning.*mine/s);
    await link(page, 'Review…').click();
    await button(page, 'Preview').click();
    await shows(row(card(page, 'Preview'), 'ci/shop'), /Fail.*mine \(installed by hand\)/s);
    await button(page, 'Accept').click();
    await shows(card(page, 'Preview'), 'mine is removed from ci/shop');

    const heal = jenkins.faults.crashAtBoot.add(({ name }) => name === 'shop');
    await confirm(button(page, 'Start'), 'restarts 1 controller');
    await shows(row(card(page, 'Targets'), 'ci/shop'), /Failed.*Its log says/s);
    await link(card(page, 'Targets'), 'ci/shop').click();
    await shows(card(page, 'Log of the failed Jenkins 2.528.3'), 'Failed to initialize Jenkins');
    await go(page, '/controllers');
    await shows(row(page, 'ci/shop'), 'Pod');
    heal();
  });

  test('approves one server and then the rest, follows a task, retries and suspends', async () => {
    const [first, , third] = fleet.servers;
    const flashes = () => fleet.servers.map(({ host }) => host.flashes);
    await visit('/bios/db');
    const server = (name: string, state: string) => page.getByTitle(`${name}: ${state}`);

    third.bmc.faults.taskHangs = true;
    await server('db-1', 'awaiting approval').click();
    await page.keyboard.press('ArrowDown');
    expect(page.url()).toMatch(/server=db-3$/);
    await confirm(button(card(page, 'db-3'), 'Approve'), 'Approve db-3?');
    await shows(card(page, 'db-3'), /In progress\s+\d+%/);
    third.bmc.faults.taskHangs = false;
    await server('db-3', 'completed').waitFor();
    await shows(card(page, 'db-3'), /Approved by \S+, /);
    expect(flashes()).toEqual([0, 0, 1, 0]);

    first.bmc.faults.taskEndsCritical = true;
    await confirm(button(page, 'Approve 3 servers'), 'db-1, db-2, db-4');
    await server('db-1', 'failed').waitFor();
    await Promise.all(['db-2', 'db-4'].map((name) => server(name, 'completed').waitFor()));

    await confirm(button(page, 'Suspend'), 'never interrupted');
    expect((await sandbox.client.get(biosVersionSets, { name: 'db' })).spec.suspend).toBe(true);
    await confirm(button(page, 'Retry 1 server'), 'Retry db-1?');
    await server('db-1', 'awaiting approval').click();
    await confirm(button(card(page, 'db-1'), 'Approve'), 'Approve db-1?');
    await confirm(button(card(page, 'db-1'), 'Withdraw'), 'is taken back');

    // Somebody changes the image while the question is open.
    await button(card(page, 'db-1'), 'Approve').click();
    const biosVersionTemplate = { image: { URI: 'http://127.0.0.1:1/other' } };
    await sandbox.client.patch(biosVersionSets, { name: 'db' }, { spec: { biosVersionTemplate } });
    await button(page.getByRole('dialog'), 'Approve').click();
    await shows(page.getByRole('dialog'), 'has been edited');
    await page.keyboard.press('Escape');
  });

  test('shows the BIOS inventory, and previews a set', async () => {
    await visit('/bios');
    await shows(card(page, 'Inventory'), /Contoso 3500\s+1\.0\.0\s+1\s+0\s+db/);
    await link(page, 'Preview a set').click();
    const preview = async (manifest) => {
      await page.getByLabel('Manifest').fill(manifest);
      await button(page, 'Preview').click();
    };
    await preview('kind: [');
    await shows(page.getByRole('alert'), 'is not valid YAML');
    await preview(`kind: BIOSVersionSet
spec: { biosVersionTemplate: { version: 2.10, image: { URI: x } }, execution: { maxParallel: 200% } }`);
    await expect
      .poll(() => page.getByRole('alert').allInnerTexts())
      .toEqual([
        'spec.serverSelector is missing.',
        'spec.biosVersionTemplate.version must be text. Put it in quotes.',
        'spec.execution.maxParallel: Write a whole number, or 1% to 100%',
      ]);
    await preview(`kind: BIOSVersionSet
metadata: { name: db }
spec:
  serverSelector: { matchLabels: { fleet: db } }
  biosVersionTemplate: { version: 3.0.0, image: { URI: "http://127.0.0.1:1/bios" } }`);
    await shows(row(page, 'db-1'), /1 \(canary\).*Contoso 3500.*Needs approval/s);
  });

  test("shows a controller's timeline, also once it is deleted, and what ran at a time", async () => {
    await visit('/controllers/ci/shop', viewer);
    const release = row(card(page, 'History'), 'Approved by default:promoter').last();
    await shows(release, /Release\s+Succeeded\s+2\.528\.1\s+to\s+2\.528\.3/);
    await shows(release, MARKUP);
    const releasedAt = Date.parse(await release.locator('time').getAttribute('datetime'));
    await sandbox.client.delete(controllers, { namespace: 'ci', name: 'shop' });
    await shows(main(), /Not found.*Delete/s);

    await link(page, 'History').click();
    await page.getByLabel('Name').fill('ci/shop');
    await page.keyboard.press('Enter');
    await shows(main(), /Delete.*Release.*Create/s);
    const local = new Date(releasedAt - 1000)
      .toLocaleString('sv', { timeZone: TIME_ZONE })
      .replace(' ', 'T')
      .replace(/:00$/, '');
    await page.getByLabel('What ran at').fill(local);
    await shows(row(main(), 'ci/shop'), /^\s*ci\/shop\s+2\.528\.1/);
    await visit('/');
  });

  test("shows the stages side by side, and offers one profile another's revision", async () => {
    const putProfile = (name, list, spec) =>
      sandbox.apply(
        {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name, namespace: sandbox.namespace },
          data: { 'plugins.txt': list },
        },
        {
          apiVersion: 'instar.dev/v1alpha1',
          kind: 'JenkinsVersionProfile',
          metadata: { name },
          spec: { version: '2.516.2', pluginSetRef: { name }, ...spec },
        },
      );
    await putProfile('staging', 'ldap', {});
    await putProfile('production', 'build-timeout', { follows: { profileRef: 'staging', soakSeconds: 7200 } });
    await visit('/versions');
    const stages = card(page, 'Stages after staging');
    await shows(row(stages, 'Follows'), /staging, after 2 hours.*No controller runs on staging/s);
    await shows(row(stages, 'ldap'), /780\.v7c8d\s+None/);

    await confirm(button(stages, 'Offer to production'), 'Nothing restarts until');
    await page
      .getByRole('link', { name: /^production-stage-/ })
      .first()
      .click();
    await shows(card(page, 'On staging'), '0 of 0 controllers healthy');
    await shows(row(card(page, 'Plugin changes'), 'build-timeout'), 'Removed');
    await confirm(button(head(), 'Promote'), 'nothing has tried its revision');
    await visit('/versions?from=staging&to=production');
    await shows(card(page, 'Compare profiles'), 'production has exactly the revision of staging');

    await putProfile('astray', 'ldap', { follows: { profileRef: 'stagign' } });
    await shows(row(card(page, 'Profiles'), 'astray'), 'There is no profile stagign');
    await visit('/');
    await shows(card(page, 'Waiting for a person'), /Stalled stages.*astray\s+There is no profile stagign/s);
    await visit('/versions?from=current&to=astray');
    await button(card(page, 'Compare profiles'), 'Offer to astray').press('Enter');
    await shows(page.locator('output'), 'astray is for Jenkins 2.516.2, and cannot take');
  });

  test('a Connected controller that has lost its profile says so, wherever it is shown', async () => {
    const ledger = { namespace: 'ci', name: 'ledger' };
    await sandbox.client.patch(controllers, ledger, { spec: { profileRef: 'gone' } });
    await visit('/');
    await card(page, 'Waiting for a person')
      .getByRole('link', { name: /updates are stalled/ })
      .click();
    await shows(row(main(), 'ci/ledger'), 'Updates stalled');
    await link(main(), 'ci/ledger').click();
    await shows(page.getByRole('note'), /Updates stalled\s+spec\.profileRef names gone/);
    await sandbox.client.patch(controllers, ledger, { spec: { profileRef: null } });
  });

  test("the history's form speaks in its own words, keeps the focus, and leads to the object", async () => {
    await visit('/history?kind=Controller');
    const name = page.getByLabel('Name, then Enter');
    await name.fill('ci web');
    await name.press('Enter');
    await shows(page.getByRole('alert'), 'Write a whole name');
    await name.fill('CI/web');
    await name.press('Enter');
    await link(page, 'Open web').waitFor();
    expect(await name.evaluate((input) => input === document.activeElement)).toBe(true);
    await link(page, 'Open web').click();
    await card(page, 'Health').waitFor();
  });

  test("the history's form keeps what is typed straight after Enter, and follows the address", async () => {
    await visit('/history?kind=Controller');
    const name = page.getByLabel('Name, then Enter');
    await name.fill('ci/we');
    // As on a busy machine, the key comes before any work that the page has put off.
    await name.evaluate(async (input) => {
      input.form.requestSubmit();
      await Promise.resolve();
      document.execCommand('insertText', false, 'b');
    });
    await shows(main(), /Open we\b.*Nothing is recorded/s);
    await page.evaluate(() => new Promise((resolve) => requestIdleCallback(resolve)));
    expect(await name.inputValue()).toBe('ci/web');

    await name.fill('ci/');
    await name.press('Enter');
    await link(main(), 'ci/web').first().click();
    await expect.poll(() => name.inputValue()).toBe('ci/web');
    await page.goBack();
    await expect.poll(() => name.inputValue()).toBe('ci/');
  });

  test('says when it is disconnected, keeps what it has, and catches up', async () => {
    await visit('/operations');
    await shows(main(), 'ci/nowhere');
    await sandbox.api.stop();
    await shows(page.getByRole('alert'), 'Disconnected');
    await sandbox.client.delete(operations, { namespace: 'ci', name: 'nowhere' });
    expect(await link(page, 'ci/nowhere').count()).toBe(1);

    await sandbox.api.start();
    await link(page, 'ci/nowhere').waitFor({ state: 'detached' });
    await page.getByRole('alert').waitFor({ state: 'detached' });
  });
});
