import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { type EventEmitter, once } from 'node:events';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 120_000;

/** Kills a detached child, with its own children, if this process dies first. */
export function tether(child: ChildProcess): void {
  if (child.pid === undefined) return;
  // The guard's input closes when we die, however we die.
  const script = 'read _; kill -KILL "-$0"';
  const guard = spawn('sh', ['-c', script, `${child.pid}`], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  child.once('exit', () => guard.kill());
}

/** A child process that cannot outlive this one, even if this one is killed. */
export class Daemon {
  /** Resolves to the exit code, or to null after a signal. */
  readonly exited: Promise<number | null>;
  readonly #child: ChildProcess;
  readonly #log: { file: string; start: number };
  #running = true;

  constructor(program: string, args: string[], { logFile, ...options }: SpawnOptions & { logFile: string }) {
    const output = openSync(logFile, 'a');
    this.#log = { file: logFile, start: statSync(logFile).size };
    // Detached, so that Ctrl-C reaches only us and we stop things in order.
    this.#child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', output, output] });
    closeSync(output);
    tether(this.#child);
    this.exited = once(this.#child, 'exit')
      .then(([code]) => code)
      .finally(() => {
        this.#running = false;
      });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get running(): boolean {
    return this.#running;
  }

  /** All that it has printed. */
  output(): string {
    return readFileSync(this.#log.file).subarray(this.#log.start).toString();
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.signal(signal);
    return this.exited;
  }

  /** Polls until the probe gives something, or else fails with the end of the output. */
  until<T>(probe: () => Promise<T> | T): Promise<NonNullable<T>> {
    const name = basename(this.#log.file, '.log');
    return until(`${name} to start`, async () => {
      if (this.#running) return (async () => probe())().catch(() => undefined);
      throw new Error(`${name} ended early:`);
    }).catch(({ message }: Error) => {
      throw new Error(`${message}\n${this.output().slice(-2000)}`);
    });
  }
}

/** Polls until the probe gives something truthy. */
export async function until<T>(what: string, probe: () => Promise<T> | T, ms = PATIENCE_MS): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + ms; performance.now() < deadline; await sleep(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

const listens = (socket: EventEmitter): Promise<boolean> => once(socket, 'listening').then(Boolean, () => false);

/**
 * From below the range that the kernel hands to outgoing connections, which could take it before it is used, and from
 * above 10080, the last port that `fetch` and browsers refuse. The UDP port of that number is held until this process
 * ends, so that no other sandbox picks it while its program starts or restarts.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_081, 32_000);
    const claim = createSocket('udp4').bind(port, '127.0.0.1').unref();
    if (!(await listens(claim))) continue;
    const server = createServer().listen(port, '127.0.0.1');
    if (!(await listens(server))) continue;
    await once(server.close(), 'close');
    return port;
  }
}

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. */
export async function run(program: string, args: string[], options: SpawnOptions & { input?: string } = {}) {
  const child = spawn(program, args, { ...options, stdio: 'pipe' });
  child.stdin.on('error', () => {}).end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout.setEncoding('utf8').toArray(),
    child.stderr.setEncoding('utf8').toArray(),
    once(child, 'close'),
  ]);
  return { code, stdout: stdout.join(''), stderr: stderr.join('') } as Outcome;
}
