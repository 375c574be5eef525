import { type ReactNode, useId } from 'react';

interface Props {
  label: string;
  hint?: string;
  /** Gives the control the attributes that tie it to its label and hint. */
  children(ties: { id: string; 'aria-describedby': string }): ReactNode;
}

export function Field({ label, hint, children }: Props) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}
