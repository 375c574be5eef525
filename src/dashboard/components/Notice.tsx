import type { ReactNode } from 'react';
import { Icon } from './Icon.tsx';
import type { Tone } from './tones.ts';

interface Props {
  tone: Tone;
  title?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone, title, action, children }: Props) {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'note'}>
      <Icon name={tone === 'bad' ? 'warn' : tone} />
      <div>
        {title && <strong>{title}</strong>}
        {children && <p>{children}</p>}
      </div>
      {action}
    </div>
  );
}

export function Warnings({ of }: { of: string[] }) {
  return of.map((warning) => (
    <Notice key={warning} tone="warn">
      {warning}
    </Notice>
  ));
}
