import type { ComponentProps, MouseEvent } from 'react';
import { navigate } from '../state/address.ts';

/** A link within the dashboard. With nowhere to go, it is plain text. */
export function Link({ to, ...props }: { to: string | undefined } & ComponentProps<'a'>) {
  function follow(event: MouseEvent): void {
    if (!to || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a {...props} href={to} onClick={follow} />;
}
