import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { definitions, events, nodes, pods } from '../../src/kube/builtin.ts';
import { biosVersions, reasonOf, stateOf } from '../../src/metal/kinds/bios-version.ts';
import { biosVersionSets } from '../../src/metal/kinds/bios-version-set.ts';
import { serverClaims, servers } from '../../src/metal/kinds/inventory.ts';
import {
  APPROVED_LABEL,
  approvalPatch,
  HOLDER_ANNOTATION,
  INSECURE_ANNOTATION,
  NEEDED_LABEL,
  OPERATION_ANNOTATION,
  retryPatch,
} from '../../src/metal/kinds/marks.ts';
import { RACK_LABEL } from '../../src/sandbox/servers.ts';
import { admissionCatchesUp, slowHelm } from '../kube/slow-helm.ts';
import { eventually, flashesAndReboots, realMetal, rollout } from '../metal/bios.ts';
import { selfSigned } from '../metal/certificate.ts';
import { useSandbox } from '../sandbox.ts';

const trusted = selfSigned();
const sandbox = await useSandbox({
  values: {
    jenkins: { enabled: false },
    bios: { pollSeconds: 0.25, timeoutSeconds: { shutdown: 1 }, tls: { ca: trusted.cert } },
  },
});
const { client, operator } = sandbox;
const together = { execution: { canary: 0, maxParallel: '100%', failurePolicy: 'FailAtEnd' } };

async function restart(env = {}) {
  await sandbox.killOperator();
  await operator.start(env);
}

test('killed before or after any request to a BMC, the operator repeats no flash or reboot', async (context) => {
  const points = ['update', 'GracefulShutdown', 'On'].flatMap((request) => [`before ${request}`, `after ${request}`]);
  const it = await rollout(sandbox, context, { name: 'killed', count: 18, makes: ['dell', 'lenovo', 'openbmc'] });
  let held = 0;
  let killed = () => {};
  const dead = new Promise<void>((resolve) => {
    killed = resolve;
  });
  it.bmcs.forEach((bmc, index) => {
    bmc.hook = async ({ kind, parameters }, moment) => {
      if (`${moment} ${parameters.ResetType ?? kind}` !== points[Math.floor(index / 3)]) return undefined;
      bmc.hook = undefined;
      held++;
      await dead;
      return 'drop';
    };
  });
  await it.start({}, together);
  await eventually(context, () => held).toBe(18);
  await sandbox.killOperator();
  killed();
  await operator.start();

  // Only Dell's job queue can prove that a request never arrived.
  await it.setIs('TooManyFailures', { completedBIOSVersion: 16, failedBIOSVersion: 2 });
  expect(await it.childIs('Failed FlashOutcomeUnknown', 1)).toContain('check on the BMC');
  expect(flashesAndReboots(it)).toEqual([[1, 1], [0, 0], [0, 0], ...Array(15).fill([1, 1])]);
  await client.patch(biosVersions, it.childRef(1), retryPatch);
  await it.childIs('Completed Updated', 1);
});

test('killed again and again, it keeps the budget and finishes', async (context) => {
  const it = await rollout(sandbox, context, {
    name: 'crashing',
    count: 16,
    makes: ['dell', 'plain', 'hpe', 'supermicro'],
  });
  await it.start({}, { execution: { ...together.execution, maxParallel: 4 } });
  for (const requests of [5, 14, 27]) {
    await context.expect
      .poll(() => it.bmcs.flatMap(({ accepted }) => accepted).length, { interval: 5 })
      .toBeGreaterThanOrEqual(requests);
    await restart();
  }
  await eventually(context, async () => (await it.set()).status).toMatchObject({
    pendingBIOSVersion: 0,
    inProgressBIOSVersion: 0,
  });
  for (const [index, { host }] of it.servers.entries()) {
    const child = await it.child(index);
    const end = `${stateOf(child)} ${reasonOf(child)} ${host.flashes} ${host.reboots} ${host.interruptions}`;
    expect(['Completed Updated 1 1 0', 'Failed FlashOutcomeUnknown 0 0 0']).toContain(end);
  }
  expect(it.peak.total).toBeLessThanOrEqual(4);
});

test('asked to stop, it logs out of every BMC', async (context) => {
  const it = await rollout(sandbox, context, { name: 'stopped', bmc: { faults: { taskHangs: true } } });
  await it.start();
  await eventually(context, async () => (await it.child())?.status.upgradeTask?.percentageComplete).toBe(75);
  expect(it.bmc.sessions.open).toBe(1);
  await operator.stop();
  expect(it.bmc.sessions.open).toBe(0);
  it.bmc.faults.taskHangs = false;
  await operator.start();
  await it.childIs('Completed Updated');
});

test('killed, it leaves no session that the next one does not end, and no rejected password to try again', async (context) => {
  const it = await rollout(sandbox, context, { name: 'leaky', count: 3, bmc: { faults: { taskHangs: true } } });
  const [flashing, checking, locked] = it.bmcs;
  await eventually(context, async () =>
    (await Promise.all([0, 1, 2].map(it.server))).every(({ status }) => status.model),
  ).toBe(true);
  let held = 0;
  checking.onRead = (path) => (path.endsWith('/Systems') ? new Promise(() => held++) : undefined);
  locked.sessions.password = 'rotated';
  await it.start({}, together);
  await it.childIs('InProgress Flashing');
  await it.childIs('Failed CredentialsRejected', 2);
  for (const kills of [1, 2]) {
    await eventually(context, () => held).toBeGreaterThanOrEqual(kills);
    await restart();
    const { requests } = flashing;
    await eventually(context, () => flashing.requests).toBeGreaterThan(requests + 6);
  }
  await eventually(context, () => held).toBeGreaterThanOrEqual(3);
  await eventually(context, () => [flashing.sessions.open, checking.sessions.open]).toEqual([1, 1]);
  await client.patch(biosVersions, it.childRef(2), retryPatch);
  await eventually(context, async () => (await it.child(2)).status.retriedBy).toBeDefined();
  expect(locked.sessions.failedLogins).toBe(1);

  await client.delete(biosVersionSets, { name: 'leaky' });
  flashing.faults.taskHangs = false;
  await eventually(context, it.set).toBeUndefined();
  await it.stop();
});

test("a jump of the operator's clock fails no flash and passes no soak", async (context) => {
  const soaking = await rollout(sandbox, context, { name: 'jump-soak', count: 2 });
  const flashing = await rollout(sandbox, context, { name: 'jump-flash', bmc: { faults: { taskHangs: true } } });
  await soaking.sendLast(1);
  await Promise.all([soaking.start({}, { execution: { soakSeconds: 3600 } }), flashing.start()]);
  await Promise.all([soaking.setIs('Soaking'), flashing.childIs('InProgress Flashing')]);
  const ahead = `const Real = Date, now = () => Real.now() + 3 * 3600e3;
    globalThis.Date = new Proxy(Real, {
      construct: (_, given) => new Real(...(given.length ? given : [now()])),
      get: (_, key) => (key === 'now' ? now : Real[key]),
    });`;
  await restart({ NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(ahead)}` });
  const { requests } = flashing.bmc;
  await eventually(context, () => flashing.bmc.requests).toBeGreaterThan(requests + 10);
  flashing.bmc.faults.taskHangs = false;
  await flashing.childIs('Completed Updated');
  await soaking.setIs('Soaking');
  expect(flashesAndReboots(soaking)).toEqual([
    [1, 1],
    [0, 0],
  ]);
  await restart();
});

test('a host that ignores the request to shut down is powered off at the deadline', async (context) => {
  const it = await rollout(sandbox, context, { name: 'deaf', bmc: { faults: { ignoresShutdown: true } } });
  await it.start();
  expect(await it.childIs('Completed Updated')).toContain('its power was cut');
  expect(it.bmc.accepted.slice(1).map(({ parameters }) => parameters.ResetType)).toEqual([
    'GracefulShutdown',
    'ForceOff',
    'On',
  ]);
});

test("a BMC's certificate must come from the chart's CA, unless its Server opts out", async (context) => {
  const known = await rollout(sandbox, context, { name: 'known', bmc: { tls: trusted } });
  const stranger = await rollout(sandbox, context, { name: 'stranger', bmc: { tls: selfSigned() } });
  await Promise.all([known.start(), stranger.start()]);
  expect(await stranger.childIs('Failed CertificateUntrusted')).toContain('bios.tls.ca');
  expect(stranger.bmc.requests).toBe(0);
  await client.patch(servers, { name: 'stranger-1' }, { metadata: { annotations: { [INSECURE_ANNOTATION]: 'true' } } });
  await client.patch(biosVersions, stranger.childRef(), retryPatch);
  await Promise.all([known.childIs('Completed Updated'), stranger.childIs('Completed Updated')]);
});

test('servers are looked at again when metal-operator comes, and when it goes', async (context) => {
  const markCrd = (version) => {
    const metadata = { annotations: { 'controller-gen.kubebuilder.io/version': version } };
    return client.patch(definitions, { name: 'servers.metal.ironcore.dev' }, { metadata });
  };
  context.onTestFinished(() => markCrd(null));
  const it = await rollout(sandbox, context, { name: 'found', state: 'Discovery' });
  await it.start();
  await it.setIs('AwaitingApproval');
  await markCrd('v0.19.0');
  await it.childIs('Pending ServerNotReady');

  const unread = await rollout(sandbox, context, { name: 'unread' });
  // Servers share a watch, so the operator has seen the new one once it answers this.
  await client.patch(servers, { name: it.name }, { status: { state: 'Initial' } }, { subresource: 'status' });
  await eventually(context, () => it.childIs('Pending ServerNotReady')).toContain('Initial');
  await markCrd(null);
  await it.childIs('Pending AwaitingApproval');
  await eventually(context, async () => (await unread.server()).status.biosVersion).toBe('1.0.0');
});

describe.concurrent('stopping before the flash', () => {
  const force = { drain: { force: true } };

  /** Makes a server a Node whose drain never ends. */
  async function undrainable({ name, host }, node = {}) {
    await client.create(nodes, { metadata: { name }, ...node });
    const status = { nodeInfo: { systemUUID: host.uuid }, conditions: [{ type: 'Ready', status: 'False' }] };
    await client.patch(nodes, { name }, { status }, { subresource: 'status' });
    await sandbox.kubectl(['-n', 'default', 'wait', '--for=create', 'serviceaccount/default']);
    await client.create(pods, {
      metadata: { namespace: 'default', name, finalizers: ['example.com/linger'] },
      spec: { nodeName: name, automountServiceAccountToken: false, containers: [{ name: 'main', image: 'db' }] },
    });
    return () => client.get(nodes, { name });
  }

  test('deleting the set gives back a server that is being drained', async (context) => {
    const it = await rollout(sandbox, context, { name: 'abort' });
    const node = await undrainable(it);
    await it.start(force);
    await eventually(context, async () => (await node()).spec.unschedulable).toBe(true);
    await client.delete(biosVersionSets, { name: 'abort' });
    await eventually(context, it.set).toBeUndefined();
    await it.letGo();
    expect((await node()).spec.unschedulable).toBeUndefined();
    expect(it.bmc.accepted).toEqual([]);
  });

  test('so does FailFast, when another server fails', async (context) => {
    const it = await rollout(sandbox, context, { name: 'fast', count: 2 });
    const node = await undrainable(it);
    const { faults } = it.servers[1].bmc;
    Object.assign(faults, { taskHangs: true, taskEndsCritical: true });
    await it.start(force, { execution: { ...together.execution, failurePolicy: 'FailFast' } });
    await eventually(context, async () => (await node()).spec.unschedulable).toBe(true);
    faults.taskHangs = false;
    await it.setIs('TooManyFailures', { failedBIOSVersion: 1, pendingBIOSVersion: 1 });
    await it.childIs('Pending AwaitingAdmission');
    await it.letGo();
    expect((await node()).spec.unschedulable).toBeUndefined();
    expect(it.bmc.accepted).toEqual([]);
  });

  test('an approval that is taken back stops a server whose BMC is not ready for the request', async (context) => {
    const it = await rollout(sandbox, context, { name: 'regret', state: 'Reserved' });
    it.bmc.faults.notReady = Infinity;
    await it.start();
    await it.approve();
    await it.childIs('InProgress Requesting');
    await client.patch(servers, { name: it.name }, { metadata: { labels: { [APPROVED_LABEL]: null } } });
    await it.childIs('Pending AwaitingApproval');
    await it.letGo();
    expect(it.bmc.accepted).toEqual([]);
  });

  test('a cordon that an earlier BIOSVersion left is taken over, so that it is not lifted midway', async (context) => {
    const it = await rollout(sandbox, context, { name: 'heir' });
    const metadata = { name: it.name, annotations: { [HOLDER_ANNOTATION]: 'earlier' } };
    const node = await undrainable(it, { metadata, spec: { unschedulable: true } });
    await it.start(force);
    await eventually(context, async () => (await node()).metadata.annotations[HOLDER_ANNOTATION]).toBe('heir-heir-1');
    await client.delete(biosVersionSets, { name: 'heir' });
    await eventually(context, async () => (await node()).spec.unschedulable).toBeUndefined();
  });
});

test('a server that was left off counts against its rack after an edit, and is on in the end', async (context) => {
  await restart({ INSTAR_BIOS_BOOT_SECONDS: '1' });
  const it = await rollout(sandbox, context, { name: 'dark', count: 2, makes: ['dell'], state: 'Reserved' });
  it.bmc.faults.staysOff = true;
  await it.start({}, { execution: { spread: { topologyKey: RACK_LABEL, maxPerDomain: 1 } } });
  await it.approve();
  await it.childIs('Failed PowerTimedOut');
  await restart();
  await it.edit({ biosVersionTemplate: { updatePolicy: 'Force' } });
  await it.childIs('Pending AwaitingApproval');
  await eventually(context, async () => (await it.child(1)).metadata.generation).toBe(2);
  await it.approve(1);
  expect(await it.setIs('SpreadLimit')).toContain('dark-1');

  it.bmc.faults.staysOff = false;
  await it.approve();
  await it.setIs('Completed');
  expect(it.host).toMatchObject({ version: '2.0.0', power: 'On', flashes: 1, reboots: 1 });
  expect(it.peak.perRack).toBe(1);
  expect((await it.child()).status.leftDown).toBeUndefined();
});

test('nothing waits for ever: not a task, a version, a BMC, nor the deletion of their set', async (context) => {
  await restart({
    INSTAR_BIOS_FLASH_SECONDS: '3',
    INSTAR_BIOS_SHUTDOWN_SECONDS: '600',
    INSTAR_BIOS_BOOT_SECONDS: '1',
    INSTAR_BIOS_OUTAGE_SECONDS: '1',
  });
  const it = await rollout(sandbox, context, {
    name: 'stuck',
    count: 4,
    bmc: { images: { 'http://images/same': '1.0.0' }, timing: { flashMs: 0, bootMs: 0, shutdownMs: 0 } },
  });
  it.bmcs[0].faults.taskHangs = true;
  it.bmcs[2].faults.offline = true;
  it.bmcs[3].faults.staysOff = true;
  await it.start({ image: { URI: 'http://images/same' } }, together);
  await it.childIs('Failed FlashTimedOut', 0);
  expect(await it.childIs('Failed VerificationTimedOut', 1)).toContain('it reports "1.0.0"');
  await it.childIs('Failed BMCUnreachable', 2);
  await it.childIs('Failed PowerTimedOut', 3);
  await it.letGo();
  expect(it.host).toMatchObject({ power: 'On', reboots: 0 });
  await sandbox.kubectl(['delete', 'biosversionset', 'stuck']);
});

describe('the chart', () => {
  const crd = (plural) => `${plural}.metal.ironcore.dev`;
  const marks = (ours) => ({
    metadata: {
      labels: { 'app.kubernetes.io/part-of': ours && 'instar' },
      annotations: { 'helm.sh/resource-policy': ours && 'keep' },
    },
  });
  const rendered = async (bios = {}) => {
    await sandbox.installChart({ ...sandbox.values, bios: { ...sandbox.values.bios, ...bios } });
    return sandbox.helm(['get', 'manifest', 'instar', '-n', sandbox.namespace]);
  };

  test('takes the examples, keeps its CRDs on upgrade, and can leave out the inventory or the whole half', async () => {
    const sample = readFileSync('examples/bios-version-set.yaml', 'utf8').replace(
      '    image:',
      '    updatePolicy: Normal\n    image:',
    );
    await sandbox.kubectl(['apply', '--dry-run=server', '-f', '-'], sample);
    for (const name of ['inventory', 'version-set']) {
      await sandbox.kubectl(['apply', '--dry-run=server', '-f', `examples/bios-${name}.yaml`]);
    }
    expect(await rendered()).toContain(`name: ${crd('bmcsecrets')}`);
    const template = (value) => sandbox.helm(['template', 'charts/instar', '--set', `jenkins.enabled=false,${value}`]);
    expect(await template('bios.inventoryCRDs=false')).not.toContain(`name: ${crd('bmcsecrets')}`);
    expect(await template('bios.enabled=false')).not.toMatch(
      /group: metal\.ironcore\.dev|eviction|instar-operator-bios/,
    );
  });

  test("neither a rollback nor an uninstall deletes another's CRD, which has replaced its own", async () => {
    const name = crd('bmcs');
    const helm = await slowHelm(sandbox);
    const { uid } = (await client.get(definitions, { name })).metadata;
    const expectKept = async () =>
      expect((await client.get(definitions, { name }))?.metadata).toSatisfy(
        (found) => found?.uid === uid && !found.deletionTimestamp,
      );
    const refusal = `kubectl annotate crd ${name}`;
    for (const [earlier, verb, outcome] of [
      [{ inventoryCRDs: false }, 'rollback', refusal],
      [{ enabled: false }, 'rollback', refusal],
      [{ inventoryCRDs: false }, 'uninstall', 'uninstalled'],
    ]) {
      await rendered(earlier);
      await rendered();
      await client.patch(definitions, { name }, marks(null));
      await expect
        .poll(() => sandbox.kubectl(['delete', 'crd', name, '--dry-run=server']).catch(String))
        .toContain('helm.sh/resource-policy=keep');
      const said = await helm(verb).catch(String);
      await expectKept();
      expect(said).toContain(outcome);
      await client.patch(definitions, { name }, marks(true));
    }
    await rendered();
    sandbox.mountServiceAccount(sandbox.namespace, await sandbox.tokenOf(sandbox.namespace, 'instar'));
  });

  test("refuses to delete another's CRD in the upgrade that follows a failed upgrade and a refused rollback", async () => {
    const name = crd('bmcs');
    const helm = (...args) => sandbox.helm([...args, '-n', sandbox.namespace]);
    await rendered({ inventoryCRDs: false });
    const { revision } = JSON.parse(await helm('history', 'instar', '-o', 'json')).at(-1);
    await rendered();
    await expect(sandbox.installChart({ ...sandbox.values, nodeSelector: { a: '!' } })).rejects.toThrow('nodeSelector');
    await client.patch(definitions, { name }, marks(null));
    await admissionCatchesUp(sandbox);
    await expect(helm('rollback', 'instar', `${revision}`)).rejects.toThrow(`kubectl annotate crd ${name}`);
    await admissionCatchesUp(sandbox);
    await expect(rendered()).rejects.toThrow(`kubectl annotate crd ${name}`);
    await client.patch(definitions, { name }, marks(true));
    expect(await rendered()).toContain(`name: ${name}`);
  });

  test("refuses an upgrade that would delete another's CRD, which has replaced its own", async () => {
    await client.patch(definitions, { name: crd('bmcs') }, marks(null));
    await expect(rendered()).rejects.toThrow(`kubectl annotate crd ${crd('bmcs')} helm.sh/resource-policy=keep`);
    await sandbox.kubectl(['annotate', 'crd', crd('bmcs'), 'helm.sh/resource-policy=keep']);
    expect(await rendered()).not.toContain(`name: ${crd('bmcs')}`);
    expect(await client.get(definitions, { name: crd('bmcs') })).toBeDefined();
  });

  test("beside metal-operator, uses its CRDs, asks the claim's owner, and parks the Server", async (context) => {
    await sandbox.apply(
      ...['servers', 'bmcs', 'bmcsecrets', 'serverclaims'].map((name) =>
        readFileSync(realMetal(context, `metal/crds/${name}.yaml`), 'utf8'),
      ),
    );
    expect(await rendered()).not.toContain(`name: ${crd('servers')}`);
    await restart();
    const it = await rollout(sandbox, context, { name: 'tenant', state: 'Reserved' });
    const claim = { namespace: 'default', name: 'db' };
    await client.create(serverClaims, { metadata: claim, spec: { image: 'os', power: 'On' } });
    await client.patch(servers, { name: it.name }, { ...approvalPatch, spec: { serverClaimRef: claim } });
    await it.start();
    expect(await it.childIs('Pending AwaitingApproval')).toContain('-n default serverclaim db');
    await eventually(context, async () => (await client.get(serverClaims, claim)).metadata.labels).toEqual({
      [NEEDED_LABEL]: 'true',
    });
    await client.patch(serverClaims, claim, approvalPatch);

    const playMetalOperator = async (operation, state, act) => {
      await eventually(context, async () => (await it.server()).metadata.annotations?.[OPERATION_ANNOTATION]).toBe(
        operation,
      );
      act();
      await client.patch(servers, { name: it.name }, { status: { state } }, { subresource: 'status' });
      await client.patch(servers, { name: it.name }, { metadata: { annotations: { [OPERATION_ANNOTATION]: null } } });
    };
    await playMetalOperator('park', 'Parked', () => {
      expect(it.bmc.accepted).toEqual([]);
      it.host.reset('ForceOff');
    });
    await playMetalOperator('unpark', 'Reserved', () =>
      expect(it.host).toMatchObject({ version: '2.0.0', power: 'On', reboots: 1 }),
    );
    await it.childIs('Completed Updated');
    await eventually(context, async () => (await client.get(serverClaims, claim)).metadata.labels).toBeUndefined();
    expect((await it.server()).status).toEqual({ state: 'Reserved' });
  });

  test("with another operator's BIOSVersion CRD, the BIOS half stays off and says why", async (context) => {
    await sandbox.kubectl(['label', 'crd', crd('biosversions'), 'app.kubernetes.io/part-of-']);
    expect(await rendered()).not.toMatch(/group: metal\.ironcore\.dev|eviction/);
    expect(await sandbox.helm(['get', 'notes', 'instar', '-n', sandbox.namespace])).toContain(
      'another operator may be flashing',
    );
    await restart();
    await eventually(context, () => operator.process.output()).toContain('another operator may be flashing');
    expect((await client.list(events)).filter(({ reason }) => reason === 'bios.disabled')).toHaveLength(1);
    expect(await (await fetch(`${operator.url}/metrics`)).text()).not.toContain('instar_bios');
  });
});
