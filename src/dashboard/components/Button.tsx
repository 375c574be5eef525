import type { ComponentProps, MouseEvent } from 'react';

export interface ButtonProps extends ComponentProps<'button'> {
  look?: 'primary' | 'danger';
  /** Why it cannot be used. Unlike a disabled button, it can still be reached by keyboard, and says why. */
  barred?: string | false;
}

export const NOT_ALLOWED = 'Your account may not do this.';

const ignore = (event: MouseEvent): void => event.preventDefault();

export function Button({ look, barred, onClick, ...props }: ButtonProps) {
  return (
    <button
      type="button"
      {...props}
      className={`button ${look ?? ''}`}
      aria-disabled={Boolean(barred)}
      title={barred || undefined}
      onClick={barred ? ignore : onClick}
    />
  );
}
