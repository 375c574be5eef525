import { Card } from '../../components/Card.tsx';
import { State } from '../../components/Chip.tsx';
import { Meter } from '../../components/Meter.tsx';
import { ObjectLink } from '../../components/ObjectLink.tsx';
import { useQuery } from '../../state/query.ts';
import { countsOf, purposeOf } from '../operations/operation.ts';

export function UnderWay() {
  const open = useQuery('listOperations', {}).data?.items.filter(({ status }) => !status?.finishedAt) ?? [];
  if (open.length === 0) return null;
  return (
    <Card title="Under way">
      {open.slice(0, 5).map((operation) => (
        <div key={operation.metadata.uid} className="padded stack tight">
          <div className="row apart">
            <ObjectLink kind="BroodOperation" to={operation.metadata} />
            <State is={operation.status?.phase} />
          </div>
          <p className="muted">{purposeOf(operation)}</p>
          <Meter counts={countsOf(operation)} legend />
        </div>
      ))}
    </Card>
  );
}
