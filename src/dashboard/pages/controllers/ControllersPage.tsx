import { Card } from '../../components/Card.tsx';
import { State } from '../../components/Chip.tsx';
import { Empty } from '../../components/Empty.tsx';
import { FilteredTable } from '../../components/FilteredTable.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { ObjectLink } from '../../components/ObjectLink.tsx';
import { Page } from '../../components/Page.tsx';
import { useQuery } from '../../state/query.ts';
import { keyOf } from '../../words.ts';
import { NewOperationLink } from '../operations/NewOperationLink.tsx';
import { Flags, type Summary } from './Flags.tsx';

const profileOf = ({ profile, jenkinsVersion }: Summary) => profile ?? (jenkinsVersion && 'baseline');

export function ControllersPage() {
  return (
    <Page
      title="Controllers"
      summary="Each Jenkins, what it runs, and what it waits for."
      actions={<NewOperationLink />}
    >
      <Card>
        <Loaded query={useQuery('listControllers', {})}>
          {({ items }) => (
            <FilteredTable
              noun="controllers"
              rows={items}
              keyOf={keyOf}
              searched={(row) => [keyOf(row), row.phase, row.jenkinsVersion, profileOf(row)]}
              groups={{
                Rolling: ({ release }) => release,
                PendingRelease: ({ hold }) => hold?.is === 'pending',
                Blocked: ({ hold }) => hold?.is === 'blocked',
                Failed: ({ phase }) => phase === 'Failed',
                NewBundle: ({ bundle }) => bundle,
                Exposed: ({ advisories }) => advisories,
              }}
              empty={<Empty title="No controllers">There are none, or your account may read none.</Empty>}
              columns={{
                Controller: (row) => <ObjectLink kind="Controller" to={row} />,
                Phase: ({ phase, notReady }) => (
                  <span title={notReady?.message}>
                    <State is={phase} />
                  </span>
                ),
                Jenkins: ({ jenkinsVersion }) => jenkinsVersion,
                Profile: (row) => <p className="muted">{profileOf(row)}</p>,
                Wave: ({ wave }) => wave,
                Attention: (row) => <Flags of={row} />,
              }}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
