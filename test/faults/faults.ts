import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '../../src/kube/digest.ts';

const LONGEST_LAG_MS = 1500;
const never = () => new Promise(() => {});

const kill = async ({ operator }, { sender }) => {
  await operator.kill(sender);
  return 'drop';
};

/** The leader sleeps through its lease. It wakes once the next one has gone on, and must then exit. */
async function pause({ operator, progress, meanwhile }, { sender }) {
  const wake = await operator.freeze(sender);
  await operator.leading();
  await progress();
  meanwhile(wake());
}

/** The leader gets SIGTERM, and its warm standby hears of no write from here on until it has taken over. */
async function handOver({ operator, proxy, progress, meanwhile }, { sender }) {
  const terminate = await operator.addStandby(sender);
  const tookOver = meanwhile(terminate().then(operator.leading).then(progress));
  proxy.holdWatches(() => tookOver);
}

/** The write's events never arrive on the stream that was open. */
const loseEvents = (end) => ({
  before: ({ proxy }) => proxy.holdWatches(never),
  after: ({ proxy }) => proxy[end](),
});

/**
 * What each fault does before a point takes effect, and after. It may give 'drop' or an HTTP status as the answer.
 * Those marked `kubernetes` are for writes alone, and not for requests to a Jenkins or a BMC.
 * After one that `leavesDoubt`, the operator may be unable to tell whether a request went out. `slow` ones never overlap.
 */
export const faults = {
  'kill-after': { leavesDoubt: true, after: kill },
  'kill-before': { leavesDoubt: true, before: kill },
  'lose-request': { leavesDoubt: true, before: () => 'drop' },
  'lose-reply': { after: () => 'drop' },
  /** The caller gives up on a write, which lands all the same once the operator has gone on. */
  'land-late': {
    kubernetes: true,
    leavesDoubt: true,
    before: ({ progress, meanwhile }) => ({ landAfter: meanwhile(progress()) }),
  },
  'answer-409': { kubernetes: true, before: () => 409 },
  'answer-429': { kubernetes: true, before: () => 429 },
  'answer-500': { kubernetes: true, before: () => 500 },
  /** Each cache falls behind by another span, so that they disagree with each other. */
  'delay-events': {
    before: ({ proxy }, { name }) =>
      proxy.holdWatches((path) => sleep(Number.parseInt(digestOf([name, path], 4), 16) % LONGEST_LAG_MS)),
  },
  'drop-events': loseEvents('cutWatches'),
  'expire-events': loseEvents('expireWatches'),
  /** The write was on its way already, and lands among the next leader's. */
  'pause-before': { kubernetes: true, leavesDoubt: true, slow: true, before: pause },
  'pause-after': { leavesDoubt: true, slow: true, after: pause },
  'hand-over': { leavesDoubt: true, slow: true, before: handOver },
  'restart-api': { leavesDoubt: true, slow: true, after: ({ sandbox }) => sandbox.restartApiServer() },
};

export const fits = (fault, point) => !faults[fault].kubernetes || !/^(Jenkins|BMC) /.test(point);
