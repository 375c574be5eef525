import { GROUPS } from '../../../api/contract/groups.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Toolbar } from '../../components/FilteredTable.tsx';
import { LeftOut } from '../../components/LeftOut.tsx';
import { Link } from '../../components/Link.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { Warnings } from '../../components/Notice.tsx';
import { Page } from '../../components/Page.tsx';
import { Pager } from '../../components/Pager.tsx';
import { useParam } from '../../state/address.ts';
import { useFilters, useList } from '../../state/list.ts';
import { AdvisoryCard, NAMED } from './AdvisoryCard.tsx';

export function AdvisoriesPage() {
  const [only] = useParam('id');
  const input = { id: only || undefined, order: 'rank', named: NAMED } as const;
  const list = useList('listAdvisories', input, { limit: 20, filters: useFilters(GROUPS.advisories) });
  const { search, show } = list.filters;
  return (
    <Page
      title="Advisories"
      summary="Which controllers run an affected version, since when, and what to do next."
      actions={
        only && (
          <Link className="button" to="/advisories">
            Show all
          </Link>
        )
      }
    >
      <Loaded query={list}>
        {({ items, offset, total, groups, unassessed, warnings }) => {
          const certain = unassessed.length + warnings.length === 0;
          return (
            <>
              <Warnings of={warnings} />
              {(groups?.All || search || show) && (
                <Toolbar noun="advisories" groups={GROUPS.advisories} counts={groups} />
              )}
              {items.map((advisory) => (
                <AdvisoryCard key={`${advisory.id} ${advisory.plugin}`} advisory={advisory} />
              ))}
              <Pager rows={items.length} offset={offset} total={total} turns={list.turns} />
              {items.length === 0 && (
                <Card>
                  {search || show ? (
                    <Empty icon="search" title="No advisories match" />
                  ) : (
                    <Empty
                      icon={certain ? 'good' : 'warn'}
                      title={`${only ? `${only} is not` : 'None is'} known to be open`}
                    >
                      This covers the controllers that your account may read.
                    </Empty>
                  )}
                </Card>
              )}
              {unassessed.length > 0 && <Unassessed />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Unassessed() {
  const list = useList('listAdvisories', { list: 'unassessed', named: 1 }, { limit: 10 });
  return <LeftOut title="Not assessed" of={list} rows={list.data?.unassessed} />;
}
