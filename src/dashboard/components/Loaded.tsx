import type { ReactNode } from 'react';
import type { Query } from '../state/query.ts';
import { Empty } from './Empty.tsx';
import type { IconName } from './Icon.tsx';
import { Notice } from './Notice.tsx';

const failures: Record<number, { icon: IconName; title: string }> = {
  0: { icon: 'offline', title: 'No connection' },
  403: { icon: 'lock', title: 'You may not see this' },
  404: { icon: 'search', title: 'Not found' },
};

/** Shows a query's data, or that it is loading, forbidden, missing or out of reach. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children(data: Data): ReactNode }) {
  const { data, error } = query;
  if (data) {
    // A lost connection has its own banner.
    return (
      <>
        {error && error.status > 0 && (
          <Notice tone="warn" title="This may be out of date">
            {error.message}
          </Notice>
        )}
        {children(data)}
      </>
    );
  }
  if (error) {
    return (
      <Empty {...(failures[error.status] ?? { icon: 'warn', title: 'This could not be loaded' })}>
        {error.message}
      </Empty>
    );
  }
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}
