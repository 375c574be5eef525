import { Action } from '../../components/Action.tsx';
import { call } from '../../state/api.ts';
import { useMe } from '../../state/me.ts';
import { count } from '../../words.ts';
import type { BiosSet, Server } from './bios.ts';

/** The most servers that one request may name. */
const BATCH = 1000;
const NAMED = 10;

const actions = [
  { verb: 'Approve', done: 'Approved', route: 'approveBios', state: 'AwaitingApproval', look: 'primary' },
  { verb: 'Retry', done: 'Retrying', route: 'retryBios', state: 'Failed', look: undefined },
] as const;

/** Servers are sent by name, so that none is approved which the person was not shown. */
export function ServerActions({ set, servers }: { set: BiosSet; servers: Server[] }) {
  const { can } = useMe();
  return actions.map(({ verb, done, route, state, look }) => {
    const names = servers.filter((server) => server.state === state).map(({ name }) => name);
    if (names.length === 0) return null;
    const whom = names.length === 1 ? names[0] : count(names.length, 'server');
    async function run(): Promise<string> {
      for (let from = 0; from < names.length; from += BATCH) {
        await call(route, { name: set.name, servers: names.slice(from, from + BATCH) });
      }
      return `${done} ${whom}.`;
    }
    return (
      <Action
        key={verb}
        label={servers === set.servers ? `${verb} ${count(names.length, 'server')}` : verb}
        verb={verb}
        look={look}
        allowed={can[route]}
        title={`${verb} ${whom}?`}
        run={run}
      >
        <p>
          {names.length === 1 ? 'It' : 'Each'} is flashed to {set.version} and rebooted when the budget of the set
          allows.
        </p>
        {names.length > 1 && (
          <p className="muted">
            {names.slice(0, NAMED).join(', ')}
            {names.length > NAMED && ` and ${count(names.length - NAMED, 'other')}`}
          </p>
        )}
      </Action>
    );
  });
}
