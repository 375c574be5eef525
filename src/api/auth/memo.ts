const MAX_ENTRIES = 50_000;

/** Remembers answers for a while, and asks once for callers that come together. Failures are not remembered. */
export class Memo<T> {
  readonly #entries = new Map<string, { answer: Promise<T>; until: number }>();
  readonly #keepMs: (answer: T) => number;

  constructor(keepMs: (answer: T) => number) {
    this.#keepMs = keepMs;
  }

  get(key: string, ask: () => Promise<T>): Promise<T> {
    const known = this.#entries.get(key);
    if (known && performance.now() < known.until) return known.answer;
    const entry = { answer: ask(), until: Number.POSITIVE_INFINITY };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    const [oldest = ''] = this.#entries.keys();
    if (this.#entries.size > MAX_ENTRIES) this.#entries.delete(oldest);
    entry.answer.then(
      (answer) => {
        entry.until = performance.now() + this.#keepMs(answer);
      },
      () => this.#entries.delete(key),
    );
    return entry.answer;
  }
}
