import type { ReactNode } from 'react';
import { spaced } from '../words.ts';
import { type Tone, toneOf } from './tones.ts';

export function Chip({ tone = 'idle', title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`chip ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function State({ is = 'Pending' }: { is: string | undefined }) {
  return <span className={`chip dotted ${toneOf(is)}`}>{spaced(is)}</span>;
}
