import type { ReactNode } from 'react';
import { store } from './store.ts';

/** It is fixed when it is asked, so that a person confirms what they read, whatever changes behind the dialog. */
export interface Question {
  title: string;
  body: ReactNode;
  verb: string;
  danger?: boolean;
  /** Resolves to what the person is told afterwards. */
  run(): Promise<string>;
}

export const question = store<Question | undefined>(undefined);

export const toast = store<{ text: string } | undefined>(undefined);
