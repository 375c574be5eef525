import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../../src/kube/client.ts';
import { administer } from '../../src/sandbox/cluster.ts';
import { anonymous, entriesIn, nameOfWrite, SHARED } from './points.ts';
import { startProxy } from './proxy.ts';
import { keepOperator } from './replicas.ts';
import { Run } from './run.ts';
import { striker } from './strikes.ts';
import { meansOf } from './teller.ts';

const SLOW_MS = 2000;

/** The stories' client. It waits while the API server is away, and the server is not stopped under its requests. */
class PatientClient extends Client {
  #away = undefined;
  #busy = 0;

  async request(call) {
    while (this.#away) await this.#away;
    this.#busy++;
    return super.request(call).finally(() => this.#busy--);
  }

  async standBack(outage) {
    this.#away = (async () => {
      do await sleep(10);
      while (this.#busy > 0);
      await outage();
      this.#away = undefined;
    })();
    await this.#away;
  }
}

/**
 * A kill during a Service's creation leaves its IPAddress behind. An API server exits if it comes to repair that before
 * its admission is ready (kubernetes/kubernetes#136288), and a kubelet would start it again.
 */
const bringBack = (sandbox, startsLeft = 2) =>
  sandbox.restartApiServer().catch((error) => {
    if (startsLeft === 0 || !error.message.includes('"start-service-ip-repair-controllers" failed')) throw error;
    return bringBack(sandbox, startsLeft - 1);
  });

/** Runs stories on a sandbox whose operator has not been started. Different stories may go side by side. */
export async function startHarness(bare, program) {
  await bare.kubelet.snapshots.install();
  const client = new PatientClient(bare.client.transport);
  const sandbox = { ...bare, ...administer({ ...bare, client }, bare.dir), client };
  const runs = new Set();
  /** A revision's later writes do not name the run that made it. */
  const revisions = new Map();
  const strays = new Set();
  let begun = 0;
  let slow = null;

  function ownerOf(write) {
    const { path, text } = write;
    if (SHARED.test(path)) return [...runs].find(({ story }) => story.owns?.test(path));
    const whole = `${path} ${text}`;
    const revision = /\brevision-[0-9a-f]+/.exec(whole)?.[0];
    const name = /run\d+x/.exec(whole)?.[0] ?? revisions.get(revision);
    if (name && revision && path.includes('/configmaps')) revisions.set(revision, name);
    const owner = [...runs].find((run) => (name ? run.name === name : run.story.owns?.test(whole)));
    if (!owner && !name && runs.size > 0) strays.add(anonymous(nameOfWrite(write), 'RUN'));
    return owner;
  }

  /** The run that a write belongs to, and what it says. */
  function requestOf(write) {
    const run = ownerOf(write);
    if (!run) return undefined;
    if (!write.path.includes('historypages')) return { run, sender: write.sender, texts: [nameOfWrite(write)] };
    const entries = write.body.spec ? entriesIn(write, run.name).filter(({ id }) => !run.entries.has(id)) : [];
    return entries.length > 0 && { run, sender: write.sender, texts: entries.map(({ text }) => text), entries };
  }

  const requests = new WeakMap();
  const proxy = await startProxy(bare, async (write, moment) => {
    if (write.path.includes('/leases')) return undefined;
    if (moment === 'before') {
      if (slow?.test(write.path)) {
        await sleep(SLOW_MS);
        if (operator.isRetired(write.sender)) return 'drop';
      }
      requests.set(write, requestOf(write));
    }
    const request = requests.get(write);
    if (moment === 'after') for (const { id } of request?.entries ?? []) request.run.entries.add(id);
    return request ? pass(request.run, request, moment) : undefined;
  });
  bare.defer(() => proxy.stop());
  const operator = await keepOperator(sandbox, proxy.url, program);

  let giveUp = (_) => {};
  /** Without an API server, the runs would wait for ever for the fault to be over. */
  const serverIsLost = new Promise((_, reject) => {
    giveUp = reject;
  });

  async function restartApiServer() {
    // The controller manager would come back only after a backoff that grows with each restart.
    await client.standBack(() => bringBack(bare).then(bare.startControllerManager).catch(giveUp));
    return { over: operator.leading() };
  }
  const pass = striker(runs, { proxy, operator, restartApiServer });

  /**
   * Tells a story. `faultAt` names the fault, if any, to strike a point with, and `apart` keeps the strikes from each
   * other. Writes to `slow` paths linger, and die with their sender. A story that breaks off has an `error` for its outcome.
   */
  async function run(story, options = {}) {
    await operator.leading();
    const run = new Run(`run${++begun}x`, story, options);
    const { means, needless, undo } = meansOf(run, { sandbox, operator, pass });
    slow = options.slow;
    runs.add(run);
    const brokenOff = (error) => ({ error: error.stack });
    const told = await story.tell(means).catch(brokenOff);
    const ended = await means.end().catch(brokenOff);
    runs.delete(run);
    for (const step of undo.reverse()) await step();
    const { points, struck, counted, trace } = run;
    const outcome = JSON.stringify({ ...ended, ...told, needless, crashes: operator.crashes() });
    return { name: run.name, points, struck, counted, trace, outcome: JSON.parse(anonymous(outcome, run.name)) };
  }

  /** `strays` are the writes that belonged to no story, and so were no points. */
  return { run: (...given) => Promise.race([serverIsLost, run(...given)]), strays };
}
