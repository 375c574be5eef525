import type { Report } from '../../../jenkins/kinds/bundle.ts';
import { Card } from '../../components/Card.tsx';
import { State } from '../../components/Chip.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Move } from '../../components/Move.tsx';
import { Table } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { spaced } from '../../words.ts';

const sources = { AUTOMATIC: 'Automatic', MANUAL: 'Dashboard', API: 'API', CLI: 'Command line' };

function outcomeOf({ ongoingAction, success, action }: Report): string {
  if (ongoingAction) return 'InProgress';
  if (success) return 'Succeeded';
  return action === 'SKIP' ? 'Rejected' : 'Failed';
}

export function Reports({ reports }: { reports: Report[] }) {
  return (
    <Card title="Bundle updates">
      <Table
        rows={reports}
        keyOf={(_, index) => index}
        empty={<Empty title="No updates yet" />}
        columns={{
          When: ({ time }) => <Time at={time} />,
          Version: (report) => <Move from={report.fromBundleVersion} to={report.toBundleVersion} />,
          Action: ({ action }) => spaced(action.toLowerCase()),
          Source: ({ source }) => sources[source],
          Outcome: (report) => (
            <>
              <State is={outcomeOf(report)} />
              {report.error && <p className="muted">{report.error}</p>}
            </>
          ),
        }}
      />
    </Card>
  );
}
