import type { Runtime } from '../../kube/runtime.ts';
import type { Bmcs } from './bmcs.ts';
import type { Estate } from './estate.ts';
import type { Claimer } from './holds.ts';
import type { Deadlines } from './settings.ts';

/** What the three reconcilers share. */
export interface Context {
  runtime: Runtime;
  estate: Estate;
  bmcs: Bmcs;
  claimer: Claimer;
  deadlines: Deadlines;
}
