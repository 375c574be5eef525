import type { ReactNode } from 'react';
import { type Question, question } from '../state/prompts.ts';
import { Button, type ButtonProps, NOT_ALLOWED } from './Button.tsx';

interface Props extends Pick<ButtonProps, 'look' | 'barred'>, Pick<Question, 'title' | 'run'> {
  label: string;
  /** On the button that confirms, if the label will not do. */
  verb?: string;
  allowed: boolean;
  /** The consequence. */
  children: ReactNode;
}

/** A button that changes something, once a person has read the consequence and confirmed it. */
export function Action({ label, verb = label, look, allowed, barred, title, run, children }: Props) {
  const ask = () => question.set({ title, body: children, verb, danger: look === 'danger', run });
  return (
    <Button look={look} barred={allowed ? barred : NOT_ALLOWED} onClick={ask}>
      {label}
    </Button>
  );
}
