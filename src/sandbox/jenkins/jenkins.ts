import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Build, BuildOptions } from './builds.ts';
import { ConfigurationAsCode } from './casc.ts';
import type { Mapping } from './casc-sources.ts';
import { type Container, type Home, splitOptions } from './container.ts';
import type { Boot } from './faults.ts';
import type { Counts, JenkinsFleet } from './fleet.ts';
import { loadPlugins } from './plugins.ts';
import { serve } from './server.ts';

export interface Exit {
  code: number;
  /** The end of its log. */
  log: string;
}

export const JENKINS_PORT = 8080;
const RESTART_OR_BOOT_FAILURE = 5;
const TERMINATED = 143;

/** One Jenkins process, from its start to its exit. */
export class Jenkins extends EventEmitter<{ up: []; health: []; exit: [Exit] }> {
  readonly session = randomBytes(4).toString('hex');
  readonly boot: Boot;
  readonly counts: Counts;
  readonly prefix: string;
  /** The versions of those that loaded, by id. */
  readonly plugins: ReadonlyMap<string, string>;
  readonly casc?: ConfigurationAsCode;
  state: 'booting' | 'up' | 'unhealthy' | 'exited' = 'booting';
  quietingDown?: { reason: string | null };
  readonly #server = createServer({ keepAliveTimeout: 30_000 }, (request, reply) => serve(this, request, reply));

  constructor(
    readonly container: Container,
    readonly home: Home,
    readonly fleet: JenkinsFleet,
  ) {
    super();
    const { namespace, name, core, env, plugins } = container;
    this.boot = { namespace, name, core, plugins: Object.fromEntries(plugins.map(({ id, version }) => [id, version])) };
    this.counts = fleet.counts(namespace, name);
    const prefix = splitOptions(env.JENKINS_OPTS).findLast((option) => option.startsWith('--prefix='));
    this.prefix = prefix?.slice('--prefix='.length) ?? '';
    const sound = plugins.filter((plugin) => !fleet.faults.failPlugin.match(plugin, this.boot));
    this.plugins = new Map(loadPlugins(core, sound).map(({ id, version }) => [id, version]));
    if (this.plugins.has('configuration-as-code')) {
      const fails = (document: Mapping) => fleet.faults.failApply.match(document, this.boot);
      this.casc = new ConfigurationAsCode(container, home, this.plugins, fails);
    }
  }

  /** Boots, and resolves when the process has exited. */
  async run(): Promise<Exit> {
    const exited = once(this, 'exit');
    this.counts.boots++;
    this.fleet.track(this);
    this.#start().catch((error: Error) => this.#exit(RESTART_OR_BOOT_FAILURE, `SEVERE BootFailure: ${error.message}`));
    return (await exited)[0];
  }

  get url(): string {
    return `http://${this.container.address}:${JENKINS_PORT}${this.prefix}`;
  }

  /** What is in force, with every scalar as text. */
  get configuration(): Mapping {
    return this.home.settings;
  }

  get javaOptions(): string[] {
    return splitOptions(`${this.container.env.JAVA_OPTS ?? ''} ${this.container.env.JENKINS_JAVA_OPTS ?? ''}`);
  }

  startBuild(options: BuildOptions = {}): Build {
    return this.home.builds.start(options);
  }

  quietDown(reason: string | null): void {
    if (!this.quietingDown) this.counts.quietDowns++;
    this.quietingDown = { reason };
    this.home.builds.hold();
  }

  cancelQuietDown(): void {
    this.quietingDown = undefined;
    this.home.builds.release();
  }

  /** An unhealthy Jenkins answers 503 to everything, its probes included. */
  setHealthy(healthy: boolean): void {
    if (this.state === 'booting' || this.state === 'exited') throw new Error(`This Jenkins is ${this.state}.`);
    this.state = healthy ? 'up' : 'unhealthy';
    this.emit('health');
  }

  /** The process exits, and the kubelet starts the container again in the same pod. */
  restart(): void {
    this.#exit(RESTART_OR_BOOT_FAILURE, 'INFO Restarting');
  }

  terminate(): void {
    this.#exit(TERMINATED, 'INFO Jenkins stopped');
  }

  async #start(): Promise<void> {
    const { faults, bootMs } = this.fleet;
    await once(this.#server.listen(JENKINS_PORT, this.container.address), 'listening');
    if (this.state === 'booting') await sleep(bootMs, undefined, { ref: false });
    await faults.holdBoot.untilNoneMatch(this.boot);
    if (this.state !== 'booting') return void this.#server.close();
    if (faults.crashAtBoot.match(this.boot)) throw new Error('Failed to initialize Jenkins');
    this.casc?.load();
    this.#runBootScripts();
    this.home.builds.release();
    this.state = 'up';
    this.emit('up');
  }

  /** It cannot run Groovy. It does what the admin hook does, when that is installed and finds its Secret. */
  #runBootScripts(): void {
    const { bootScripts, env, readFile } = this.container;
    if (!bootScripts.some((script) => script.includes('addFixedNewToken'))) return;
    const secret = (key: string) => readFile(`${env.INSTAR_ADMIN_DIR}/${key}`)?.trim() ?? '';
    if (!secret('username') || !/^11[0-9a-f]{32}$/i.test(secret('token'))) return;
    this.home.security.offerPassword(secret('username'), secret('password'));
    this.home.security.addToken(secret('username'), secret('token'), { name: 'instar' });
  }

  #exit(code: number, log: string): void {
    if (this.state === 'exited') return;
    if (this.state !== 'booting') {
      const { killed, suspended } = this.home.builds.interrupt();
      this.counts.buildsKilled += killed;
      this.counts.pipelinesSuspended += suspended;
    }
    this.state = 'exited';
    this.quietingDown = undefined;
    this.#server.close();
    this.#server.closeAllConnections();
    this.emit('exit', { code, log });
  }
}
