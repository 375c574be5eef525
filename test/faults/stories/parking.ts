import { definitions } from '../../../src/kube/builtin.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { servers } from '../../../src/metal/kinds/inventory.ts';
import { OPERATION_ANNOTATION, operationOf, PARKED_ANNOTATION } from '../../../src/metal/kinds/marks.ts';
import { serverFleet, UPDATED_CHILD, UPDATED_HOST } from './servers.ts';

/** While it is told, every Server is metal-operator's. */
export const after = ['bios', 'drain'];

/** Beside metal-operator, a server is parked, which powers it off. It is flashed, powered on again and unparked. */
export async function tell(run) {
  const { sandbox, defer, begin, end, reach } = run;
  const { client } = sandbox;
  const markCrd = (version) => {
    const metadata = { annotations: { 'controller-gen.kubebuilder.io/version': version } };
    return client.patch(definitions, { name: 'servers.metal.ironcore.dev' }, { metadata });
  };
  const [atUpdate, requests] = [[], []];
  const onUpdate = async () => atUpdate.push((await client.get(servers, { name })).status.state);
  const fleet = await serverFleet(run, { makes: ['dell'], state: 'Discovery', onUpdate });
  const [{ name, host }] = fleet.servers;
  const setState = (state) => client.patch(servers, { name }, { status: { state } }, { subresource: 'status' });

  async function playMetalOperator() {
    const operation = operationOf(await client.get(servers, { name }));
    if (!operation) return;
    const parks = operation === 'park';
    requests.push(parks ? operation : `${operation} ${host.version} ${host.power}`);
    if (parks) host.reset('ForceOff');
    await setState(parks ? 'Parked' : 'Available');
    const annotations = { [OPERATION_ANNOTATION]: null, [PARKED_ANNOTATION]: parks ? 'true' : null };
    await client.patch(servers, { name }, { metadata: { annotations } });
  }

  // Watches are not in step, so a Server that is made just after the CRD changes hands may be inventoried or not.
  await reach('the inventory', async () => (await client.get(servers, { name })).status.biosVersion);
  await markCrd('v0.19.0');
  defer(() => markCrd(null));
  await fleet.apply('2.0.0');
  await reach('the wait for discovery', async () =>
    /parks only/.test(conditionOf((await fleet.children())[0], 'Ready').message),
  );
  begin();

  await setState('Available');
  await fleet.updates(1, playMetalOperator);
  await end();

  // A maintenance that a person asks for again may be parked again.
  return {
    atUpdate,
    requests: fleet.retries(name) > 0 ? [requests[0], requests.at(-1)] : requests,
    ...(await fleet.outcome()),
  };
}

export const ending = {
  atUpdate: ['Parked'],
  requests: ['park', 'unpark 2.0.0 On'],
  hosts: [UPDATED_HOST],
  children: [UPDATED_CHILD],
  // The version in a Server's status is now metal-operator's to keep.
  servers: [{ marks: [], state: 'Available', version: '1.0.0' }],
};
