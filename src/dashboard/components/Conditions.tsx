import type { Condition } from '../../kube/conditions.ts';
import { Card } from './Card.tsx';
import { Table } from './Table.tsx';
import { Time } from './Time.tsx';

export const conditionIn = (conditions: Condition[] | undefined, type: string): Condition | undefined =>
  conditions?.find((each) => each.type === type);

/** The conditions as kubectl shows them, folded away. */
export function Conditions({ of = [] }: { of: Condition[] | undefined }) {
  return (
    <Card>
      <details>
        <summary>
          Conditions <span className="muted">{of.length}</span>
        </summary>
        <Table
          rows={of}
          keyOf={({ type }) => type}
          columns={{
            Type: ({ type }) => <b>{type}</b>,
            Status: ({ status }) => status,
            Reason: ({ reason }) => reason,
            Message: ({ message }) => <p>{message}</p>,
            Since: ({ lastTransitionTime }) => lastTransitionTime && <Time at={lastTransitionTime} />,
          }}
        />
      </details>
    </Card>
  );
}
