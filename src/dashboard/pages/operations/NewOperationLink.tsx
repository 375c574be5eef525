import { Button, NOT_ALLOWED } from '../../components/Button.tsx';
import { Link } from '../../components/Link.tsx';
import { withParams } from '../../state/address.ts';
import { useMe } from '../../state/me.ts';
import type { Draft } from './draft.ts';

interface Props {
  label?: string;
  preset?: Partial<Draft>;
}

export function NewOperationLink({ label = 'New operation', preset }: Props) {
  if (useMe().can.operateIn.length === 0) return <Button barred={NOT_ALLOWED}>{label}</Button>;
  return (
    <Link className="button primary" to={preset ? withParams('/operations/new', preset) : '/operations/new'}>
      {label}
    </Link>
  );
}
