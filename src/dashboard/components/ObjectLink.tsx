import { pageOf } from '../state/address.ts';
import { Link } from './Link.tsx';

export function ObjectLink({ kind, to }: { kind: string; to: { namespace?: string; name: string } }) {
  return (
    <Link className="object" to={pageOf(kind, to)}>
      {to.namespace && <span>{to.namespace}/</span>}
      <wbr />
      {to.name}
    </Link>
  );
}
