import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { daemonSets, events, nodes, pods, secrets } from '../../src/kube/builtin.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { ownedBy } from '../../src/kube/objects.ts';
import { biosVersions } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { bmcSecrets, bmcs, servers } from '../../src/metal/kinds/inventory.ts';
import { APPROVED_LABEL, retryPatch, wantsRetry } from '../../src/metal/kinds/marks.ts';
import { imageOf } from '../../src/sandbox/bmc/images.ts';
import { until } from '../../src/sandbox/process.ts';
import { RACK_LABEL } from '../../src/sandbox/servers.ts';
import { eventually, flashesAndReboots, realMetal, rollout } from '../metal/bios.ts';
import { useSandbox } from '../sandbox.ts';

const sandbox = await useSandbox({ values: { jenkins: { enabled: false }, bios: { pollSeconds: 0.25 } } });
const { client } = sandbox;
const once = [1, 1];
const untouched = [0, 0];
const hanging = { faults: { taskHangs: true } };

describe.concurrent('captures of real BMCs', () => {
  test.for(['dell', 'hpe', 'lenovo', 'supermicro'])('%s is flashed and rebooted once', async (name, context) => {
    const it = await rollout(sandbox, context, { name, bmc: { mockup: realMetal(context, `redfish/${name}`) } });
    await it.start();
    await it.setIs('Completed');
    await it.letGo();
    expect(it.host).toMatchObject({ version: '2.0.0', flashes: 1, reboots: 1, power: 'On' });
    expect(it.bmc.service.settingsLost).toBe(0);
  });

  test("metal-operator's sample set applies unchanged, and updates DMTF's mockup", async (context) => {
    const URI = 'https://fw.example.com/contoso/bios/P80-v1.46.fwpkg';
    const version = 'P80 v1.46 (12/06/2017)';
    const bmc = { mockup: realMetal(context, 'redfish/dmtf-public-rackmount1'), images: { [URI]: version } };
    const it = await rollout(sandbox, context, { name: 'dmtf', labels: { manufacturer: 'Contoso' }, bmc });
    const template = { version, image: { URI, transferProtocol: 'HTTPS' }, updatePolicy: 'Force' };
    await sandbox.apply({
      apiVersion: 'metal.ironcore.dev/v1alpha1',
      kind: 'BIOSVersionSet',
      metadata: { name: 'biosversionset-sample' },
      spec: {
        biosVersionTemplate: { ...template, serverMaintenancePolicy: 'OwnerApproval' },
        serverSelector: { matchLabels: { manufacturer: 'Contoso' } },
      },
    });
    await it.setIs('Completed', { completedBIOSVersion: 1 }, 'biosversionset-sample');
    expect(it.bmc.accepted[0].parameters).toEqual({ ImageURI: URI, TransferProtocol: 'HTTPS', ForceUpdate: true });
  });

  test('the OpenBMC capture has no BiosVersion, and is left alone', async (context) => {
    const it = await rollout(sandbox, context, {
      name: 'gb200',
      bmc: { mockup: realMetal(context, 'redfish/openbmc') },
    });
    await it.start();
    expect(await it.childIs('Failed Unsupported')).toContain('no BiosVersion for /redfish/v1/Systems/System_0');
    expect(it.bmc.accepted).toEqual([]);
  });
});

describe.concurrent('a set', () => {
  test('updates every make, reports each step, and gives each server back as it was', async (context) => {
    const makes = ['plain', 'dell', 'hpe', 'lenovo', 'supermicro', 'openbmc', 'sushy', 'plain', 'plain'] as const;
    const it = await rollout(sandbox, context, { name: 'mixed', count: 9, makes: [...makes] });
    it.servers[7].host.power = 'Off';
    it.servers[8].host.version = '2.0.0';
    await it.start({}, { execution: { maxParallel: '50%' } });
    const zero = { pendingBIOSVersion: 0, inProgressBIOSVersion: 0, failedBIOSVersion: 0 };
    await it.setIs('Completed', { fullyLabeledServers: 9, availableBIOSVersion: 9, completedBIOSVersion: 9, ...zero });
    await it.letGo();
    expect(flashesAndReboots(it)).toEqual([...Array(8).fill(once), untouched]);
    expect(it.servers.map(({ host }) => host.power)).toEqual([...Array(7).fill('On'), 'Off', 'On']);
    const { status, metadata } = await it.child();
    expect(status.upgradeTask).toMatchObject({ state: 'Completed', percentageComplete: 100 });
    expect(status.conditions.map(({ status }) => status)).toEqual(Array(11).fill('True'));
    expect(metadata.generation).toBe(1);
    expect(metadata.ownerReferences).toMatchObject([{ kind: 'BIOSVersionSet', name: 'mixed', controller: true }]);
    expect((await it.server()).status).toMatchObject({
      biosVersion: '2.0.0',
      manufacturer: 'Contoso',
      powerState: 'On',
    });
  });

  test('stops at the first server on a 404 image, and goes on once the template is corrected', async (context) => {
    const it = await rollout(sandbox, context, { name: 'typo', count: 3 });
    await it.start(
      { image: { URI: `${it.images.url}/missing.bin`, transferProtocol: 'HTTP' } },
      { execution: { maxParallel: 3 } },
    );
    const message = await it.setIs('CanaryFailed', { failedBIOSVersion: 1, pendingBIOSVersion: 2 });
    expect(message).toMatch(/Failed \(FlashFailed: typo-\d\)/);
    expect(it.bmcs.flatMap(({ accepted }) => accepted)).toHaveLength(1);
    const metrics = await (await fetch(`${sandbox.operator.url}/metrics`)).text();
    expect(metrics).toContain('instar_bios_rollout_stalled{set="typo"} 1');
    expect(metrics).toContain('instar_bios_servers{set="typo",state="Failed"} 1');

    await it.edit({ biosVersionTemplate: { image: { ...it.template('2.0.0').image, transferProtocol: null } } });
    await it.setIs('Completed');
    expect(flashesAndReboots(it)).toEqual([once, once, once]);
    expect((await it.child()).spec.image).toEqual(it.template('2.0.0').image);
  });

  test('retries its failed children when asked', async (context) => {
    const it = await rollout(sandbox, context, {
      name: 'again',
      makes: ['dell'],
      bmc: { faults: { taskEndsCritical: true } },
    });
    await it.start({ retryPolicy: { maxAttempts: 1 } });
    expect(await it.childIs('Failed FlashFailed')).toMatch(/JCP052.*reset the BMC/);
    expect((await it.child()).status.failedAttempts).toBe(2);
    expect(it.bmc.accepted).toHaveLength(2);
    it.bmc.faults.taskEndsCritical = false;
    await client.patch(biosVersionSets, { name: 'again' }, retryPatch);
    await it.setIs('Completed');
    expect(wantsRetry(await it.set())).toBe(false);
    expect(flashesAndReboots(it)).toEqual([once]);
  });

  test('spares a child in progress from a template edit and from the selector', async (context) => {
    const it = await rollout(sandbox, context, { name: 'edit', count: 3, bmc: hanging });
    await it.start({}, { execution: { canary: 0, maxParallel: 2 }, suspend: true });
    for (const index of [0, 1, 2]) await it.childIs('Pending AwaitingAdmission', index);
    await it.setIs('Suspended');
    await it.edit({ suspend: false });
    await eventually(context, async () => (await it.child(1)).status.upgradeTask?.percentageComplete).toBe(75);
    await it.childIs('InProgress Flashing');

    const matchExpressions = [{ key: 'retired', operator: 'DoesNotExist' }];
    await client.patch(servers, { name: 'edit-2' }, { metadata: { labels: { retired: 'yes' } } });
    await it.edit({ biosVersionTemplate: it.template('3.0.0'), serverSelector: { matchExpressions }, suspend: true });
    await it.setIs('Suspended', { fullyLabeledServers: 2, availableBIOSVersion: 3, inProgressBIOSVersion: 2 });
    const versions = await Promise.all([0, 1, 2].map(async (index) => (await it.child(index)).spec.version));
    expect(versions).toEqual(['2.0.0', '2.0.0', '3.0.0']);

    for (const bmc of it.bmcs) bmc.faults.taskHangs = false;
    await it.setIs('Suspended', { availableBIOSVersion: 2, pendingBIOSVersion: 2, completedBIOSVersion: 0 });
    await it.edit({ suspend: false });
    await it.setIs('Completed');
    expect(it.servers.map(({ host }) => host.version)).toEqual(['3.0.0', '2.0.0', '3.0.0']);
  });

  test('gives a server that awaits approval no slot, and uses an approval once', async (context) => {
    const it = await rollout(sandbox, context, { name: 'ask', count: 2, state: 'Reserved' });
    await client.patch(servers, { name: 'ask-1' }, { metadata: { labels: { [APPROVED_LABEL]: 'false' } } });
    await it.start();
    expect(await it.childIs('Pending AwaitingApproval')).toContain(`server ask-1 ${APPROVED_LABEL}=true`);
    await it.approve(1);
    expect(await it.setIs('AwaitingApproval', { completedBIOSVersion: 1 })).toContain('AwaitingApproval: ask-1');
    await it.edit({ biosVersionTemplate: it.template('3.0.0') });
    await it.childIs('Pending AwaitingApproval', 1);
    expect(flashesAndReboots(it)).toEqual([untouched, once]);
    await it.edit({ biosVersionTemplate: { serverMaintenancePolicy: 'Enforced' } });
    await it.setIs('Completed');
  });

  test('yields to an older set, and its claim keeps a lone BIOSVersion out', async (context) => {
    const it = await rollout(sandbox, context, { name: 'young', count: 2 });
    it.bmc.faults.taskHangs = true;
    await client.patch(servers, { name: 'young-1' }, { metadata: { labels: { shared: 'yes' } } });
    const spec = { serverSelector: { matchLabels: { shared: 'yes' } }, biosVersionTemplate: it.template('1.5.0') };
    await client.create(biosVersionSets, { metadata: { name: 'z-old' }, spec });
    await it.childIs('InProgress Flashing', 'z-old-young-1');
    await it.start();
    expect(await it.setIs('Conflict', { fullyLabeledServers: 2, completedBIOSVersion: 1 })).toContain('z-old: young-1');
    const lone = { ...it.template('1.7.0'), serverRef: { name: 'young-1' } };
    await client.create(biosVersions, { metadata: { name: 'lone' }, spec: lone });
    await it.childIs('Pending ServerHeld', 'lone');

    it.bmc.faults.taskHangs = false;
    await it.childIs('Completed Updated', 'lone');
    expect(await it.childIs('Pending Conflict', 'z-old-young-1')).toContain('lone wants 1.7.0');
    expect(it.host).toMatchObject({ version: '1.7.0', flashes: 2 });
    await client.delete(biosVersions, { name: 'lone' });
    await it.childIs('Completed Updated', 'z-old-young-1');
  });

  test('goes wave by wave, and halts when a server does not stay healthy', async (context) => {
    const it = await rollout(sandbox, context, { name: 'soak', count: 2 });
    await it.sendLast(0);
    await it.start({}, { execution: { soakSeconds: 3600 } });
    await it.setIs('Soaking');
    await client.patch(servers, { name: 'soak-2' }, { status: { state: 'Error' } }, { subresource: 'status' });
    await it.childIs('Failed SoakFailed', 1);
    await it.setIs('CanaryFailed');
    expect(flashesAndReboots(it)).toEqual([untouched, once]);
  });

  test('judges a failed soak again on a retry, and lets nothing follow meanwhile', async (context) => {
    const it = await rollout(sandbox, context, { name: 'sick', count: 2 });
    await it.sendLast(1);
    const stateIs = (state) =>
      client.patch(servers, { name: 'sick-1' }, { status: { state } }, { subresource: 'status' });
    const retry = async () => {
      await client.patch(biosVersions, it.childRef(), retryPatch);
      await eventually(context, async () => wantsRetry(await it.child())).toBe(false);
    };
    await it.start({}, { execution: { soakSeconds: 3600 } });
    await it.setIs('Soaking');
    await stateIs('Error');
    await it.childIs('Failed SoakFailed');
    await retry();
    expect(await it.childIs('Failed SoakFailed')).toContain("The BIOS is 2.0.0, but the Server's state is Error.");
    await stateIs('Available');
    it.bmc.faults.offline = true;
    await retry();
    expect(await it.childIs('Failed SoakFailed')).toContain('did not answer');
    await it.setIs('CanaryFailed');
    it.bmc.faults.offline = false;
    await retry();
    await it.setIs('Soaking');
    expect(flashesAndReboots(it)).toEqual([once, untouched]);
  });

  test.for([
    ['well', () => {}, 'Completed', ''],
    ['off', (host) => host.reset('ForceOff'), 'CanaryFailed', 'the host is off'],
    ['lost', (host) => Object.assign(host, { version: '1.0.0' }), 'CanaryFailed', 'the System reports 1.0.0'],
  ] as const)('asks the BMC at the end of a soak (%s)', async ([name, befall, end, message], context) => {
    const it = await rollout(sandbox, context, { name: `soaked-${name}`, count: 2 });
    await it.sendLast(1);
    await it.start({}, { execution: { soakSeconds: 3600 } });
    await it.setIs('Soaking');
    befall(it.host);
    it.bmc.faults.offline = true;
    await it.edit({ execution: { soakSeconds: 1 } });
    await eventually(context, async () => (await it.child()).status.unreachableSince).toBeDefined();
    await eventually(context, async () => conditionOf(await it.set(), 'Ready').message).toContain(
      `last check of ${it.name}`,
    );
    it.bmc.faults.offline = false;
    await it.setIs(end);
    expect(conditionOf(await it.child(), 'Ready').message).toContain(message);
    expect(flashesAndReboots(it)).toEqual([once, end === 'Completed' ? once : untouched]);
  });

  test('shortens a name that would be too long', async (context) => {
    const it = await rollout(sandbox, context, { name: 'long' });
    const name = 'x'.repeat(250);
    await client.create(biosVersionSets, {
      metadata: { name },
      spec: { serverSelector: it.selector, biosVersionTemplate: it.template('2.0.0') },
    });
    await it.setIs('Completed', { availableBIOSVersion: 1 }, name);
  });

  test.for([{}, { matchLabels: {}, matchExpressions: [] }, { matchExpressions: [{ key: 'a', operator: 'NotIn' }] }])(
    'is refused with the selector %j',
    async (serverSelector) => {
      const spec = { serverSelector, biosVersionTemplate: { version: '1', image: { URI: 'x' } } };
      await expect(client.create(biosVersionSets, { metadata: { name: 'all' }, spec })).rejects.toThrow(
        /every server|need values/,
      );
    },
  );

  test.for([
    ['set', biosVersionSets, 'gone-set'],
    ['child', biosVersions, 'gone-child-gone-child-1'],
    ['server', servers, 'gone-server-1'],
  ] as const)('deleting the %s waits for the flash to end', async ([what, resource, name], context) => {
    const it = await rollout(sandbox, context, { name: `gone-${what}`, bmc: hanging });
    await it.start();
    await it.childIs('InProgress Flashing');
    const { uid } = (await client.get(resource, { name })).metadata;
    await client.delete(resource, { name });
    if (what === 'server') await client.delete(bmcSecrets, { name: 'gone-server' });
    const { requests } = it.bmc;
    await eventually(context, () => it.bmc.requests).toBeGreaterThan(requests + 6);
    expect((await client.get(resource, { name })).metadata.deletionTimestamp).toBeDefined();
    it.bmc.faults.taskHangs = false;
    await eventually(context, async () => (await client.get(resource, { name }))?.metadata.uid).not.toBe(uid);
    expect(it.host).toMatchObject({ version: '2.0.0', flashes: 1, reboots: 1 });
    await it.letGo();
  });

  test('leaves orphaned children waiting, and a new set of its name adopts them', async (context) => {
    const it = await rollout(sandbox, context, { name: 'orphan' });
    await it.start({}, { suspend: true });
    await it.childIs('Pending AwaitingAdmission');
    await client.patch(biosVersions, it.childRef(), { metadata: { ownerReferences: null } });
    await sandbox.kubectl(['delete', 'biosversionset', 'orphan', '--cascade=orphan']);
    await it.childIs('Pending SetNotFound');
    const { metadata } = await it.start();
    await it.setIs('Completed');
    expect((await it.child()).metadata.ownerReferences[0].uid).toBe(metadata.uid);
  });
});

describe.concurrent('a BMC', () => {
  test('sees a wrong password once, however many Systems it has', async (context) => {
    const it = await rollout(sandbox, context, { name: 'locked', bmc: { systems: 4 } });
    it.bmc.sessions.password = 'rotated';
    await it.start({}, { execution: { maxParallel: 4 } });
    expect(await it.setIs('ServersFailed', { failedBIOSVersion: 4 })).toContain('CredentialsRejected: locked-1');
    expect(it.bmc.sessions.failedLogins).toBe(1);
    for (const index of [0, 1, 2, 3]) {
      await client.patch(biosVersions, it.childRef(index), retryPatch);
      await eventually(context, async () => wantsRetry(await it.child(index))).toBe(false);
    }
    expect(it.bmc.sessions.failedLogins).toBe(1);
    expect(await it.childIs('Failed CredentialsRejected')).toContain('the BMCSecret locked');
    await client.patch(
      bmcSecrets,
      { name: 'locked' },
      { stringData: null, data: { username: btoa('admin'), password: btoa('rotated\n') } },
    );
    await client.patch(biosVersionSets, { name: 'locked' }, retryPatch);
    await it.setIs('Completed');
    expect(flashesAndReboots(it)).toEqual([once, once, once, once]);
  });

  test('that is silent, or of the wrong model, delays no other', async (context) => {
    const it = await rollout(sandbox, context, { name: 'slow', count: 3 });
    it.bmc.faults.silent = true;
    it.servers[1].host.resource.Model = '9000';
    await it.start({ expectedManufacturer: 'contoso', expectedModel: '3500' });
    await it.childIs('Completed Updated', 2);
    expect(await it.childIs('Failed UnexpectedHardware', 1)).toContain('"9000"');
    expect(flashesAndReboots(it)).toEqual([untouched, untouched, once]);
  });

  test('that is silent, with many like it, delays no other set', async (context) => {
    const mute = await rollout(sandbox, context, { name: 'mute', count: 70 });
    const known = async () =>
      (await client.list(servers, { labels: { fleet: 'mute' } })).filter(({ status }) => status.model).length;
    await eventually(context, known).toBe(70);
    const held = new Set();
    for (const bmc of mute.bmcs) bmc.onRead = () => new Promise(() => held.add(bmc));
    await mute.start({}, { suspend: true });
    await eventually(context, () => held.size).toBeGreaterThanOrEqual(64);
    const it = await rollout(sandbox, context, { name: 'lively' });
    await it.start();
    await it.childIs('Completed Updated');
    // Had it waited for a worker, one of the silent ones would have been given up first.
    expect((await mute.set()).status.conditions[0].message).not.toContain('BMCUnreachable');
    await client.delete(biosVersionSets, { name: 'mute' });
    await mute.stop();
  });

  test.for([
    ['button', ['On', 'ForceOff', 'GracefulRestart', 'PushPowerButton', 'Nmi'], 'dell', ['PushPowerButton', 'On']],
    ['restart', ['On', 'ForceOff', 'GracefulRestart'], 'dell', ['GracefulRestart']],
    ['unseen', ['On', 'ForceOff', 'GracefulRestart'], 'lenovo', ['GracefulRestart']],
  ] as const)(
    'without GracefulShutdown gets the gentlest reset that it has (%s)',
    async ([name, offered, make, sent], context) => {
      const it = await rollout(sandbox, context, { name, makes: [make] });
      it.host.resource.Actions['#ComputerSystem.Reset']['ResetType@Redfish.AllowableValues'] = offered;
      await it.start();
      await it.childIs('Completed Updated');
      expect(it.bmc.accepted.slice(1).map(({ parameters }) => parameters.ResetType)).toEqual(sent);
      expect(flashesAndReboots(it)).toEqual([once]);
    },
  );

  test.for([
    ['dell', ['UserIntervention', 100]],
    ['lenovo', ['Pending', 0]],
  ] as const)(
    'of %s whose task stays at %j until the host restarts gets its restart',
    async ([make, awaiting], context) => {
      const it = await rollout(sandbox, context, {
        name: `awaits-${make}`,
        makes: [make],
        bmc: { faults: { awaiting: [...awaiting] } },
      });
      await it.start();
      await it.childIs('Completed Updated');
      expect(flashesAndReboots(it)).toEqual([once]);
    },
  );

  test('that answers the request with 500 has its words shown', async (context) => {
    const it = await rollout(sandbox, context, { name: 'no-entry', makes: ['openbmc'] });
    it.bmc.tree.get('/redfish/v1/UpdateService/FirmwareInventory').Members = [];
    await it.start();
    expect(await it.childIs('Failed FlashOutcomeUnknown')).toContain(
      'answered 500 to the update request: An internal error',
    );
  });

  test('is found through bmcRef once that exists, and may vanish and restart mid-flash', async (context) => {
    const it = await rollout(sandbox, context, { name: 'away', makes: ['dell'], bmc: hanging });
    const { address, ...access } = (await it.server()).spec.bmc;
    await client.patch(servers, { name: 'away-1' }, { spec: { bmc: null, bmcRef: { name: 'away' } } });
    await it.start();
    expect(await it.childIs('Pending NotConfigured')).toBe('The BMC away does not exist.');
    await client.create(bmcs, { metadata: { name: 'away' }, spec: { access: { ip: address }, ...access } });
    await eventually(context, async () => (await it.child()).status.upgradeTask?.state).toBe('Running');
    it.bmc.faults.offline = true;
    await eventually(context, async () => conditionOf(await it.child(), 'Ready').message).toContain('did not answer');
    it.bmc.restart();
    Object.assign(it.bmc.faults, { offline: false, taskHangs: false });
    await it.childIs('Completed Updated');
    expect(flashesAndReboots(it)).toEqual([once]);
  });

  test.for([
    ['hpe', 'taskVanishes'],
    ['dell', 'taskVanishes'],
    ['hpe', 'noTasks'],
    ['plain', 'taskWarns'],
    ['hpe', 'notReady'],
  ] as const)('of %s with %s is flashed and rebooted once', async ([make, fault], context) => {
    const it = await rollout(sandbox, context, { name: `${make}-${fault.toLowerCase()}`, makes: [make] });
    if (fault !== 'notReady') it.bmc.faults[fault] = true;
    else {
      let requests = 0;
      it.bmc.hook = (_, moment) => {
        if (moment === 'before' && requests++ % 2 === 0) it.bmc.faults[fault] = 1;
      };
    }
    await it.start();
    await it.childIs('Completed Updated');
    await it.letGo();
    expect(flashesAndReboots(it)).toEqual([once]);
  });

  test.for(['dell', 'lenovo'] as const)(
    'of %s with an update under way is not asked for another',
    async (make, context) => {
      const it = await rollout(sandbox, context, { name: `busy-${make}`, makes: [make], bmc: hanging });
      await fetch(`${it.bmc.url}/redfish/v1/UpdateService/Actions/UpdateService.SimpleUpdate`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa(`admin:${it.bmc.sessions.password}`)}` },
        body: JSON.stringify({ ImageURI: it.template('2.0.0').image.URI, '@Redfish.OperationApplyTime': 'OnReset' }),
      });
      await it.start();
      await eventually(context, async () => conditionOf(await it.child(), 'Ready')?.message).toMatch(/earlier update/);
      it.bmc.faults.taskHangs = false;
      await it.childIs('Completed Updated');
      expect(flashesAndReboots(it)).toEqual([once]);
    },
  );

  test.for(['plain', 'dell', 'hpe', 'lenovo', 'supermicro', 'openbmc'] as const)(
    'of %s whose every reply to a change is lost is flashed and rebooted once',
    async (make, context) => {
      const hook = (_, moment) => (moment === 'after' ? 'drop' : undefined);
      const it = await rollout(sandbox, context, { name: `lost-${make}`, makes: [make], bmc: { hook } });
      await it.start();
      await it.childIs('Completed Updated');
      await it.letGo();
      expect(flashesAndReboots(it)).toEqual([once]);
    },
  );

  test('that cannot tell what became of a request is not asked again, and stays counted as down', async (context) => {
    const hook = (_, moment) => (moment === 'after' ? 'drop' : undefined);
    const it = await rollout(sandbox, context, { name: 'unknown', count: 2, bmc: { hook, faults: { noTasks: true } } });
    const spread = { topologyKey: RACK_LABEL, maxPerDomain: 1 };
    await it.start({}, { execution: { canary: 0, failurePolicy: 'FailAtEnd', spread } });
    expect(await it.setIs('SpreadExhausted', { failedBIOSVersion: 1 })).toContain('FlashOutcomeUnknown');
    expect(it.bmcs.flatMap(({ accepted }) => accepted)).toHaveLength(1);
  });

  test('that installs another version than the one spelt fails at once', async (context) => {
    const it = await rollout(sandbox, context, { name: 'misspelt' });
    await it.start({ version: 'v2.0.0' });
    expect(await it.childIs('Failed VersionMismatch')).toContain('installed "2.0.0", not "v2.0.0"');
    await it.edit({ biosVersionTemplate: { version: '2.0.0' } });
    await it.childIs('Completed UpToDate');
    expect(flashesAndReboots(it)).toEqual([once]);
  });

  test('gets a protected image after its checksum has passed, and no password is shown', async (context) => {
    const it = await rollout(sandbox, context, { name: 'private', count: 2, makes: ['openbmc', 'plain'] });
    const secretRef = { namespace: 'default', name: 'firmware' };
    await client.create(secrets, {
      metadata: secretRef,
      stringData: { username: 'reader', password: 'image-password' },
    });
    const { URI, sha256 } = it.images.publish('2.0.0', {
      login: 'reader:image-password',
      content: imageOf('2.0.0', 300_000),
    });
    await it.start({ image: { URI, secretRef, sha256: '0'.repeat(64) } });
    expect(await it.setIs('CanaryFailed', { failedBIOSVersion: 1 })).toContain('ChecksumMismatch');
    expect(it.bmcs.flatMap(({ accepted }) => accepted)).toEqual([]);
    await it.edit({ biosVersionTemplate: { image: { sha256 } } });
    await it.setIs('Completed');
    const shown = JSON.stringify([
      await client.list(events),
      await client.list(biosVersions),
      sandbox.operator.output(),
    ]);
    expect(shown).toContain('bios.rollout.halted');
    expect(shown).not.toMatch(new RegExp(`image-password|${it.bmc.sessions.password}`));
  });
});

describe.concurrent('a server that is a Node', () => {
  const report = (name, ready, nodeInfo) =>
    client.patch(
      nodes,
      { name },
      { status: { nodeInfo, conditions: [{ type: 'Ready', status: ready }] } },
      { subresource: 'status' },
    );
  const cordoned = async (name) => (await client.get(nodes, { name })).spec.unschedulable ?? false;

  test('is drained within its disruption budgets, and uncordoned once it is back', async (context) => {
    const it = await rollout(sandbox, context, { name: 'worker' });
    await client.create(nodes, { metadata: { name: 'worker' } });
    await report('worker', 'True', { systemUUID: it.host.uuid.toUpperCase(), bootID: 'first' });
    await sandbox.kubectl([
      '-n',
      'default',
      'create',
      'poddisruptionbudget',
      'db',
      '--selector=app=db',
      '--min-available=1',
    ]);
    const spec = {
      nodeName: 'worker',
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      containers: [{ name: 'main', image: 'db' }],
    };
    await sandbox.kubectl(['-n', 'default', 'wait', '--for=create', 'serviceaccount/default']);
    const db = { namespace: 'default', name: 'db' };
    await client.create(pods, { metadata: { ...db, labels: { app: 'db' } }, spec });
    await eventually(context, async () => (await client.get(pods, db)).status.phase).toBe('Running');
    await client.create(pods, { metadata: { namespace: 'default', name: 'web' }, spec });
    await client.create(pods, {
      metadata: { namespace: 'default', name: 'static', annotations: { 'kubernetes.io/config.mirror': 'x' } },
      spec,
    });

    await it.start({ drain: { force: true } });
    await eventually(context, async () => conditionOf(await it.child(), 'Ready')?.message).toMatch(
      /Pods left: default\/db \(Cannot evict pod as it would violate the pod's disruption budget\)\.$/,
    );
    expect(await cordoned('worker')).toBe(true);
    expect(it.bmc.accepted).toEqual([]);
    await sandbox.kubectl(['-n', 'default', 'delete', 'poddisruptionbudget', 'db']);
    expect(await it.childIs('InProgress Returning')).toContain('Ready again');
    expect(await cordoned('worker')).toBe(true);
    await report('worker', 'True', { bootID: 'second' });
    await it.childIs('Completed Updated');
    expect(await cordoned('worker')).toBe(false);
    expect((await client.list(pods, { namespace: 'default' })).map(({ metadata }) => metadata.name)).toEqual([
      'static',
    ]);
  });

  async function addNode(name, { uuid }, ready = 'True') {
    await client.create(nodes, { metadata: { name } });
    await report(name, ready, { systemUUID: uuid, bootID: 'first' });
    await sandbox.addNamespace(name);
    await sandbox.kubectl(['label', 'namespace', name, 'pod-security.kubernetes.io/enforce-']);
  }
  const container = { name: 'main', image: 'db' };
  const scratch = { volumes: [{ name: 'tmp', emptyDir: {} }] };
  /** Adds a pod to a Node, in the namespace of that name. By default it has a controller, as far as a drain can tell. */
  async function addPod(nodeName, name, { owner = undefined, spec = {}, phase = 'Running', ...metadata } = {}) {
    const controller = owner ?? { ...(await client.get(nodes, { name: nodeName })), apiVersion: 'v1', kind: 'Node' };
    const ownerReferences = owner === false ? [] : [{ ...ownedBy(controller, controller), blockOwnerDeletion: false }];
    const ref = { namespace: nodeName, name };
    const base = {
      nodeName,
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      containers: [container],
    };
    await client.create(pods, { metadata: { ...ref, ownerReferences, ...metadata }, spec: { ...base, ...spec } });
    await until(name, async () => (await client.get(pods, ref)).status.phase === 'Running');
    await client.patch(pods, ref, { status: { phase } }, { subresource: 'status' });
  }
  const podsIn = async (namespace) => (await client.list(pods, { namespace })).map(({ metadata }) => metadata.name);
  const guard = (node, app) =>
    sandbox.kubectl(['-n', node, 'create', 'pdb', app, `--selector=app=${app}`, '--min-available=1']);
  const says = (context, it) => eventually(context, async () => conditionOf(await it.child(), 'Ready')?.message ?? '');

  test('loses the pods that kubectl drain would evict, and only once the set allows what kubectl would refuse', async (context) => {
    const it = await rollout(sandbox, context, { name: 'sorts', state: 'Reserved' });
    await addNode('sorts', it.host);
    const template = { metadata: { labels: { app: 'agent' } }, spec: { containers: [container] } };
    const agent = await client.create(daemonSets, {
      metadata: { namespace: 'sorts', name: 'agent' },
      spec: { selector: { matchLabels: { app: 'agent' } }, template },
    });
    const node = await client.get(nodes, { name: 'sorts' });
    const sorts = {
      managed: {},
      bare: { owner: false },
      scratch: { spec: scratch },
      'bare-done': { owner: false, phase: 'Succeeded' },
      'scratch-failed': { spec: scratch, phase: 'Failed' },
      daemon: { owner: agent, spec: scratch },
      'daemon-done': { owner: agent, phase: 'Succeeded' },
      'other-daemon': { owner: { ...node, apiVersion: 'apps.example.com/v1', kind: 'DaemonSet' } },
      static: { owner: false, annotations: { 'kubernetes.io/config.mirror': 'x' } },
    };
    await Promise.all(Object.entries(sorts).map(([name, sort]) => addPod('sorts', name, sort)));
    // The garbage collector deletes a pod whose DaemonSet is gone, so only a finalizer keeps one.
    const orphan = { namespace: 'sorts', name: 'daemon-orphan' };
    await addPod('sorts', orphan.name, { finalizers: ['example.com/linger'] });
    const gone = { apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'gone', uid: randomUUID(), controller: true };
    await client.patch(pods, orphan, { metadata: { ownerReferences: [gone] } });
    await eventually(context, async () => (await client.get(pods, orphan)).status.phase).not.toBe('Running');
    await client.patch(pods, orphan, { status: { phase: 'Running' } }, { subresource: 'status' });
    const named = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name).sort();
    const dryRun = (...flags) =>
      sandbox.kubectl(['drain', 'sorts', '--dry-run=server', '--ignore-daemonsets', ...flags]);
    const refused = [
      ...new Set(named((await dryRun().catch(String)).split('cannot delete').slice(1).join(), /sorts\/([a-z-]+)/g)),
    ];

    await it.start();
    await it.approve();
    const message = await it.childIs('Pending DrainBlocked');
    expect(named(message, /sorts\/([a-z-]+)/g)).toEqual(refused);
    expect(refused).toEqual(['bare', 'daemon-orphan', 'scratch']);
    await it.setIs('DrainBlocked');
    await client.patch(pods, orphan, { metadata: { finalizers: null } });
    await eventually(context, () => client.get(pods, orphan)).toBeUndefined();
    const evicted = named(await dryRun('--force', '--delete-emptydir-data'), /evicting pod sorts\/([a-z-]+)/g);
    expect([await cordoned('sorts'), await podsIn('sorts')]).toEqual([false, Object.keys(sorts).sort()]);

    await it.edit({ biosVersionTemplate: { drain: { force: true, deleteEmptyDirData: true } } });
    await it.approve();
    await it.childIs('InProgress Returning');
    const left = await podsIn('sorts');
    expect(
      Object.keys(sorts)
        .filter((name) => !left.includes(name))
        .sort(),
    ).toEqual(evicted);
    expect(left).toEqual(['daemon', 'static']);
  });

  test('goes on with its approval once the pod that stopped its drain has gone', async (context) => {
    const it = await rollout(sandbox, context, { name: 'cleared', state: 'Reserved' });
    await addNode('cleared', it.host);
    await addPod('cleared', 'bare', { owner: false });
    await it.start();
    await it.approve();
    await it.childIs('Pending DrainBlocked');
    await client.delete(pods, { namespace: 'cleared', name: 'bare' });
    await it.childIs('InProgress Returning');
  });

  test('that is updated by hand while a pod stops its drain is done', async (context) => {
    const it = await rollout(sandbox, context, { name: 'stuck-hand' });
    await addNode('stuck-hand', it.host);
    await addPod('stuck-hand', 'bare', { owner: false });
    await it.start();
    await it.setIs('DrainBlocked');
    it.host.version = '2.0.0';
    await it.childIs('Completed UpToDate');
    expect(await podsIn('stuck-hand')).toEqual(['bare']);
  });

  test('is not held up by a pod that came after the cordon, nor by the refusal of another', async (context) => {
    const it = await rollout(sandbox, context, { name: 'return' });
    await addNode('return', it.host);
    await Promise.all([guard('return', 'a'), addPod('return', 'a', { labels: { app: 'a' } }), addPod('return', 'b')]);
    await sandbox.kubectl(['-n', 'return', 'create', 'pdb', 'twice', '--selector=app=a', '--min-available=1']);
    await it.start();
    await says(context, it).toMatch(/Pods left: return\/a \(This pod has more than one PodDisruptionBudget.*\)\.$/);
    await addPod('return', 'b');
    await sandbox.kubectl(['-n', 'return', 'delete', 'pdb', '--all']);
    await it.childIs('InProgress Returning');
    expect(await podsIn('return')).toEqual(['b']);
  });

  test('that is updated by hand during its drain is given back, and is no canary', async (context) => {
    const it = await rollout(sandbox, context, { name: 'by-hand' });
    await addNode('by-hand', it.host);
    await Promise.all([guard('by-hand', 'db'), addPod('by-hand', 'db', { labels: { app: 'db' } })]);
    await it.start({}, { execution: { soakSeconds: 3600 } });
    await says(context, it).toContain('Pods left');
    it.host.version = '2.0.0';
    await it.childIs('Completed UpToDate');
    await it.setIs('Completed');
    expect([await cordoned('by-hand'), it.bmc.accepted]).toEqual([false, []]);
  });

  test('whose UUID several Nodes report is left alone until only one does', async (context) => {
    const it = await rollout(sandbox, context, { name: 'twins' });
    await Promise.all([addNode('twin-a', it.host), addNode('twin-b', it.host, 'False')]);
    await addPod('twin-a', 'web');
    await it.start();
    expect(await it.childIs('Pending AmbiguousNode')).toContain('twin-a, twin-b');
    expect([await cordoned('twin-a'), await cordoned('twin-b'), await podsIn('twin-a')]).toEqual([
      false,
      false,
      ['web'],
    ]);
    await client.delete(nodes, { name: 'twin-b' });
    await it.childIs('InProgress Returning');
  });

  test('counts against its rack while it is down or cordoned, whoever did that', async (context) => {
    const it = await rollout(sandbox, context, { name: 'rack', count: 2 });
    const neighbour = it.servers[1];
    await client.patch(servers, { name: neighbour.name }, { metadata: { labels: { fleet: null } } });
    await Promise.all([addNode('rack-own', it.host), addNode('rack-other', neighbour.host, 'False')]);
    await Promise.all([guard('rack-own', 'db'), addPod('rack-own', 'db', { labels: { app: 'db' } })]);
    await it.start({}, { execution: { spread: { topologyKey: RACK_LABEL, maxPerDomain: 1 } } });
    expect(await it.setIs('SpreadLimit')).toContain('rack-2');
    await report('rack-other', 'True', {});
    await says(context, it).toContain('Pods left');

    await sandbox.kubectl(['cordon', 'rack-other']);
    await sandbox.kubectl(['-n', 'rack-own', 'delete', 'pdb', 'db']);
    await it.setIs('SpreadLimit');
    expect([await cordoned('rack-own'), it.bmc.accepted]).toEqual([false, []]);
    await sandbox.kubectl(['uncordon', 'rack-other']);
    await it.childIs('InProgress Returning');
  });

  test('stays cordoned if it was before', async (context) => {
    const it = await rollout(sandbox, context, { name: 'spare' });
    await client.create(nodes, { metadata: { name: 'spare' }, spec: { unschedulable: true } });
    await report('spare', 'True', { systemUUID: it.host.uuid, bootID: 'first' });
    await it.start();
    await it.childIs('InProgress Returning');
    await report('spare', 'True', { bootID: 'second' });
    await it.childIs('Completed Updated');
    await it.letGo();
    expect(await cordoned('spare')).toBe(true);
  });
});

test('200 servers in 10 racks keep to 20 at once and two per rack, and then nothing is written', {
  timeout: 600_000,
}, async (context) => {
  const makes = ['plain', 'dell', 'hpe', 'lenovo', 'supermicro', 'openbmc'] as const;
  const it = await rollout(sandbox, context, { name: 'hall', count: 200, racks: 10, makes: [...makes] });
  await it.start({}, { execution: { maxParallel: 20, spread: { topologyKey: RACK_LABEL, maxPerDomain: 2 } } });
  await context.expect
    .poll(async () => (await it.set()).status?.completedBIOSVersion, { interval: 500, timeout: 500_000 })
    .toBe(200);
  await it.letGo();
  expect(flashesAndReboots(it)).toEqual(Array(200).fill(once));
  expect(it.peak.perRack).toBe(2);
  expect(it.peak.total).toBeGreaterThan(2);
  expect(it.peak.total).toBeLessThanOrEqual(20);

  await eventually(context, async () => (await it.set()).metadata.finalizers).toBeUndefined();
  const snapshot = async () => {
    const objects = (
      await Promise.all([biosVersionSets, biosVersions, servers].map((kind) => client.list(kind)))
    ).flat();
    const versions = objects
      .filter(({ metadata }) => metadata.name.startsWith('hall'))
      .map(({ metadata }) => metadata.resourceVersion);
    return { versions, requests: it.bmcs.map(({ requests }) => requests) };
  };
  await eventually(context, async () =>
    (await client.list(biosVersions)).filter(({ metadata }) => metadata.name.startsWith('hall') && metadata.finalizers),
  ).toEqual([]);
  const settled = await snapshot();
  await sandbox.operator.stop();
  await sandbox.operator.start();
  const later = await rollout(sandbox, context, { name: 'later' });
  await later.start();
  await later.setIs('Completed');
  expect(await snapshot()).toEqual(settled);
});
