import { type Condition, condition, observed } from '../../../kube/conditions.ts';
import { explainFailures } from '../../../kube/failing.ts';
import { same } from '../../../kube/objects.ts';
import type { Runtime } from '../../../kube/runtime.ts';
import { closedBecause } from '../../../rollout/calendar.ts';
import type { Fleet } from '../../fleet.ts';
import { OPERATION_REFUSED, type ProvisioningDefaults, provisioningDefaults } from '../../kinds/defaults.ts';
import { HALTS } from '../../policy/halts.ts';
import { policyOf } from '../../policy/policy.ts';

export interface AutomaticNews {
  /** The API server's, of an automatic operation. */
  refusal?: string;
  /** The conditions for any other error that has lasted. */
  stall?: Condition[];
  deferred?: string[];
  /** The controller whose status has long kept later waves waiting. */
  waitsFor?: string;
}

/** Says on ProvisioningDefaults whether automatic operations can run. Gives the way to tell it what they meet. */
export function startDefaults(runtime: Runtime, fleet: Fleet): (news: AutomaticNews) => void {
  let known: AutomaticNews = {};
  let announced: string | undefined;
  async function report(key: string): Promise<void> {
    const defaults = fleet.defaults.get(key);
    if (!defaults) return announce();
    const now = runtime.now();
    const readiness = known.stall ?? [ready(defaults, known.refusal, now)];
    const status = observed(defaults, [...readiness, halted(fleet), deferring(known)], now);
    await runtime.client.updateStatus(provisioningDefaults, defaults, status);
  }
  /** Without the object, there is no condition to say it in. */
  async function announce(): Promise<void> {
    const message = known.refusal ? refusalInWords(known.refusal) : (known.stall?.[0]?.message ?? waitInWords(known));
    if (message === announced) return;
    announced = message;
    if (!message) return;
    const news = { type: 'brood.automatic.blocked', message, warning: true, notify: true };
    await runtime.activity.record(provisioningDefaults, { metadata: { name: 'default' } }, news);
  }
  const queue = runtime.queue(
    'defaults',
    explainFailures(runtime.client, provisioningDefaults, (key) => fleet.defaults.get(key), report),
  );
  const look = (): void => queue.add('default');
  fleet.defaults.onChange(look);
  fleet.halts.onChange(look);
  return (news) => {
    if (same(known, { ...known, ...news })) return;
    known = { ...known, ...news };
    look();
  };
}

const refusalInWords = (refusal: string): string => `An automatic operation could not be written: ${refusal}`;

const waitInWords = ({ waitsFor }: AutomaticNews): string | undefined =>
  waitsFor && `Later waves wait for ${waitsFor}, whose status is not up to date. The operator's log may say why.`;

function ready({ spec }: ProvisioningDefaults, refusal: string | undefined, now: Date): Condition {
  const closed = closedBecause(spec.execution ?? {}, now);
  if (closed?.reason === 'InvalidExecution') return condition('Ready', false, closed.reason, closed.message);
  if (refusal) return condition('Ready', false, OPERATION_REFUSED, refusalInWords(refusal));
  const advances = spec.upgradePolicy === 'manual' ? 'wait for a BroodOperation' : 'roll out by themselves';
  return condition('Ready', true, 'InForce', `Profiles' advances ${advances}.`);
}

function halted(fleet: Fleet): Condition | undefined {
  const changes = Object.entries(policyOf(fleet).halts).map(([change, operation]) => `${change} (${operation})`);
  if (changes.length === 0) return undefined;
  const advice = `Release them with a BroodOperation, or remove their keys from the ConfigMap ${fleet.namespace}/${HALTS}`;
  return condition(
    'Halted',
    true,
    'ChangesHalted',
    `Some changes do not roll by themselves. ${advice}: ${changes.join(', ')}.`,
  );
}

function deferring(news: AutomaticNews): Condition | undefined {
  const { deferred = [] } = news;
  const wait = waitInWords(news);
  if (wait) return condition('Deferred', true, 'StatusLags', wait);
  if (deferred.length === 0) return undefined;
  const message = `${deferred.length} due a release and left out for now. ${deferred.toSorted().slice(0, 3).join(' ')}`;
  return condition('Deferred', true, 'TargetsDeferred', message);
}
