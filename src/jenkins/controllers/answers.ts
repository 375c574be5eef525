import type { Why } from '../../rollout/target.ts';
import type { ReloadResult } from '../client/client.ts';
import type { Controller } from '../kinds/controller.ts';
import type { PluginUse } from '../kinds/verification.ts';
import type { Verdict } from './observed.ts';

/** What is costly to learn about a controller. Losing an answer costs only the question. */
interface Questions {
  credentials: { username: string; token: string };
  /** Which configuration a boot of Jenkins has loaded. */
  marker: string | undefined;
  /** Jenkins' answer to a reload, in case the write that records it meets a conflict. */
  reload: ReloadResult;
  /** An error in a bundle may have its cause outside it, so it is looked for again. */
  verdict: Verdict;
  /** Why its bundle does not fit a revision. The same holds for that. */
  misfit: Why;
  dryRun: Why | undefined;
  /** Why none could be taken. */
  snapshot: Why | undefined;
  pluginUse: PluginUse | Why;
  /** That this process has taken over or made a survey of its plugins. */
  surveyed: true;
  adminSecret: true;
  changedSecrets: string[];
  /** That its volume has the note of what it runs. */
  noted: true;
  /** That its objects are what their inputs render to. */
  rendered: true;
}

/** A refusal may be lifted at any moment. */
export const refusalsBriefly = (refusal: Why | undefined): number | undefined => refusal && 10_000;

const MINUTES: Record<keyof Questions, number> = {
  // They are read again once Jenkins rejects them. Until then they can put back a Secret that was deleted.
  credentials: 24 * 60,
  marker: 24 * 60,
  reload: 10,
  verdict: 10,
  misfit: 10,
  dryRun: 24 * 60,
  snapshot: 60,
  pluginUse: 60,
  surveyed: 24 * 60,
  adminSecret: 60,
  changedSecrets: 60,
  noted: 60,
  rendered: 60,
};

/** The last answer to each question about each controller. It holds only for the same `subject`, and expires. */
export class Answers {
  /** Only time bounds it: under a fixed number, a larger fleet's answers would push each other out at every round. */
  readonly #kept = new Map<string, { subject: string; answer: unknown; until: number }>();

  constructor() {
    // A timer for each answer would outweigh the answers.
    setInterval(() => {
      const now = performance.now();
      for (const [key, { until }] of this.#kept) if (until <= now) this.#kept.delete(key);
    }, 60_000).unref();
  }

  get<Q extends keyof Questions>(
    about: Controller,
    question: Q,
    subject: string,
  ): { answer: Questions[Q] } | undefined {
    const kept = this.#kept.get(keyOf(about, question));
    const holds = kept?.subject === subject && performance.now() < kept.until;
    return holds ? { answer: kept.answer as Questions[Q] } : undefined;
  }

  set<Q extends keyof Questions>(
    about: Controller,
    question: Q,
    subject: string,
    answer: Questions[Q],
    ms = MINUTES[question] * 60_000,
  ): void {
    this.#kept.set(keyOf(about, question), { subject, answer, until: performance.now() + ms });
  }

  async ask<Q extends keyof Questions>(
    about: Controller,
    question: Q,
    subject: string,
    learn: () => Promise<Questions[Q]>,
    msFor?: (answer: Questions[Q]) => number | undefined,
  ): Promise<Questions[Q]> {
    const kept = this.get(about, question, subject);
    if (kept) return kept.answer;
    const answer = await learn();
    this.set(about, question, subject, answer, msFor?.(answer));
    return answer;
  }

  forget(about: Controller, question: keyof Questions): void {
    this.#kept.delete(keyOf(about, question));
  }
}

const keyOf = ({ metadata }: Controller, question: string): string => `${metadata.uid} ${question}`;
