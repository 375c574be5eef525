import { type ProvisioningDefaults, provisioningDefaults } from '../../jenkins/kinds/defaults.ts';
import { unless } from '../../kube/client.ts';
import { authorize, type Caller } from '../auth/caller.ts';

export const DEFAULTS = { name: 'default' };

/** Turns the dial, and creates ProvisioningDefaults if the cluster has none. */
export async function setPolicy(caller: Caller, upgradePolicy: 'auto' | 'manual'): Promise<ProvisioningDefaults> {
  await authorize(caller, 'patch', provisioningDefaults, DEFAULTS);
  const spec = { upgradePolicy };
  const patch = () => caller.client.patch(provisioningDefaults, DEFAULTS, { spec });
  const create = () => caller.client.create(provisioningDefaults, { metadata: DEFAULTS, spec });
  return (await patch().catch(unless(404))) ?? (await create().catch(unless(409))) ?? patch();
}
