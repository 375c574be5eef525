import type { Claim } from '../../../jenkins/kinds/release.ts';
import { Card } from '../../components/Card.tsx';
import { State } from '../../components/Chip.tsx';
import { Facts } from '../../components/Facts.tsx';
import { Link } from '../../components/Link.tsx';
import { Move } from '../../components/Move.tsx';
import { Time } from '../../components/Time.tsx';

export function LastRelease({ release: { operation, state, from, to, since, message } }: { release: Claim }) {
  return (
    <Card title="Last release" aside={<State is={state} />}>
      <Facts
        of={{
          Operation: <Link to={`/operations/${operation}`}>{operation.split('/').at(-1)}</Link>,
          Jenkins: to && <Move from={from?.core} to={to.core} />,
          When: since && <Time at={since} />,
        }}
      />
      {message && <p className="padded muted">{message}</p>}
    </Card>
  );
}
