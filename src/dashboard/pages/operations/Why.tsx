import { spaced } from '../../words.ts';

export function Why({ of: { reason, message } }: { of: { reason?: string; message?: string } }) {
  if (!reason && !message) return null;
  return (
    <p>
      {reason && `${spaced(reason)}. `}
      <span className="muted">{message}</span>
    </p>
  );
}
