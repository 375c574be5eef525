import type { ComponentProps } from 'react';
import { useParam } from '../state/address.ts';
import { found } from '../words.ts';
import { Empty } from './Empty.tsx';
import { Filter } from './Filter.tsx';
import { Search } from './Search.tsx';
import { Table } from './Table.tsx';

interface Props<Row> extends ComponentProps<typeof Table<Row>> {
  /** The rows, in the plural. */
  noun: string;
  groups: Record<string, (row: Row) => unknown>;
  searched(row: Row): (string | undefined)[];
}

/** A table under a search box and a choice of groups, both kept in the address. */
export function FilteredTable<Row>({ noun, groups, searched, rows, empty, ...table }: Props<Row>) {
  const [search] = useParam('q');
  const [shown] = useParam('show');
  if (rows.length === 0) return empty;
  const matching = rows.filter((row) => found(search, ...searched(row)));
  const members = new Map(Object.entries(groups).map(([name, belongs]) => [name, matching.filter(belongs)]));
  const counts = Object.fromEntries([...members].map(([name, { length }]) => [name, length]));
  return (
    <>
      <div className="toolbar">
        <Filter total={matching.length} counts={counts} />
        <Search label={`Search ${noun}`} />
      </div>
      <Table
        key={`${shown} ${search}`}
        {...table}
        rows={members.get(shown) ?? matching}
        empty={<Empty icon="search" title={`No ${noun} match`} />}
      />
    </>
  );
}

/** A group for each of some states. */
export function byState<Row>(states: string[], stateOf: (row: Row) => string | undefined): Props<Row>['groups'] {
  return Object.fromEntries(states.map((state) => [state, (row: Row) => stateOf(row) === state]));
}
