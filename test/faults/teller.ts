import { setTimeout as sleep } from 'node:timers/promises';

const QUIET_MS = 400;
/** Probes are much of a run's load on the API server, so they follow the operator's requests, or else are rare. */
const [LEAST_PROBE_MS, MOST_PROBE_MS] = [100, 2000];
/** Twice the operator's longest backoff. */
const STALLED_MS = 120_000;
const CIRCLING_MS = 2 * STALLED_MS;

/** What a story is told with. */
export function meansOf(run, { sandbox, operator, pass }) {
  const [needless, undo] = [[], []];
  const outside = new Map();

  /** Faults make a story as slow as they like, so only the time since the last one counts. */
  function expectProgress(since, goal) {
    if (run.pending.size > 0 || !operator.leader()) run.calmSince = Date.now();
    const calm = Date.now() - Math.max(since, run.calmSince);
    const isSilent = Date.now() - run.lastAt > STALLED_MS;
    if (calm > STALLED_MS && isSilent) throw new Error(`The operator stands still before ${goal}`);
    if (calm > CIRCLING_MS) throw new Error(`The operator goes round in circles before ${goal}`);
  }

  async function reach(what, probe) {
    const since = Date.now();
    for (let pause = LEAST_PROBE_MS; ; pause = Math.min(2 * pause, MOST_PROBE_MS)) {
      const due = Promise.all([run.nextLanding(pause), sleep(LEAST_PROBE_MS)]);
      let trouble = '';
      const reached = await (async () => probe())().catch((error) => {
        trouble = error.message;
      });
      if (reached) return reached;
      expectProgress(since, `${what}. ${trouble}`);
      await due;
    }
  }

  const means = {
    sandbox,
    name: run.name,
    defer: (step) => undo.push(step),
    reach,
    /** For a stand-in's hook: a request to a Jenkins or a BMC, before and after it takes effect. */
    pass(text, moment) {
      if (moment === 'before') outside.set(text, { texts: [text] });
      return pass(run, outside.get(text), moment);
    },
    /** The operator has asked for a person, which only some faults excuse. */
    asked(reason) {
      run.log(`  asked for a person: ${reason}`);
      if (!run.inDoubt) needless.push(reason);
    },
    /** Points count from here. */
    begin() {
      run.armed = true;
    },
    /** Waits out the faults that are under way, and whatever they lead to. */
    async end() {
      const since = Date.now();
      while (run.armed) {
        expectProgress(since, 'the end.');
        await Promise.all(run.pending).then(operator.leading);
        const { length } = run.trace;
        await sleep(QUIET_MS);
        if (run.trace.length === length && run.pending.size === 0) run.armed = false;
      }
      run.close();
    },
  };
  return { means, needless, undo };
}
