import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isOlder } from '../../jenkins/plugins/version.ts';
import { baseline } from '../../jenkins/profiles/match.ts';
import { readPluginArchive } from '../jenkins/archive.ts';
import type { Container } from '../jenkins/container.ts';
import type { Home } from '../jenkins/home.ts';
import type { Exit } from '../jenkins/jenkins.ts';
import { tether } from '../process.ts';
import type { ContainerSpec } from './node.ts';
import type { Volumes } from './volumes.ts';

export type Installation = Pick<Container, 'plugins' | 'bootScripts'>;

export interface Installer {
  container: ContainerSpec;
  env: Record<string, string>;
  volumes: Volumes;
  home: Home;
  imagePlugins?: Record<string, Buffer>;
  /** With true, the script is given an empty lock file. */
  skipsPlugins: boolean;
}

const REF = '/usr/share/jenkins/ref';

/** Besides the steps of a rehearsal, no other init container's command is ever run on this machine. */
export function isInstaller({ command = [] }: ContainerSpec): boolean {
  return command.length === 2 && command[0] === 'sh' && command[1]?.endsWith('/install-plugins.sh') === true;
}

/** Runs the script for real, with every path in its environment moved into the kubelet's folder. */
export async function runInstaller(installer: Installer, signal: AbortSignal): Promise<Exit> {
  const { container, env, volumes, home, imagePlugins = {} } = installer;
  const mapped = await layOut(container, { REF, ...env }, volumes);
  if (installer.skipsPlugins) await writeFile(`${mapped.INSTAR_FILES_DIR}/plugins.lock`, '');
  await mkdir(`${mapped.REF}/plugins`, { recursive: true });
  for (const [name, archive] of Object.entries(imagePlugins)) await writeFile(`${mapped.REF}/plugins/${name}`, archive);

  // What the script may copy and put back is on disk meanwhile.
  const config = `${mapped.JENKINS_HOME}/config.xml`;
  home.wasOnDisk ||= !!home.lastCore;
  await writeDown(home, mapped.JENKINS_HOME ?? '');
  const exit = await runScript(container, mapped, volumes, signal);
  if (home.lastCore) Object.assign(home, JSON.parse((await readFile(config, 'utf8')).split('\n')[2] ?? '{}'));
  return exit;
}

const terminationLogOf = (container: ContainerSpec, volumes: Volumes): string =>
  volumes.hostPath(container, container.terminationMessagePath ?? '/dev/termination-log');

/** Makes a container's folders, and gives its environment with their paths. */
export async function layOut(
  container: ContainerSpec,
  env: Record<string, string>,
  volumes: Volumes,
): Promise<Record<string, string>> {
  const terminationLog = terminationLogOf(container, volumes);
  await volumes.writeOut(container);
  await mkdir(dirname(terminationLog), { recursive: true });
  await rm(terminationLog, { force: true });
  const onHost = (value: string) => (value.startsWith('/') ? volumes.hostPath(container, value) : value);
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, onHost(value)]));
}

/** The stand-in keeps its home in memory. This writes the files that a real Jenkins would have there. */
export async function writeDown({ lastCore, settings, clouds }: Home, dir: string): Promise<void> {
  if (!lastCore) return;
  const content = JSON.stringify({ settings, clouds });
  await writeFile(`${dir}/config.xml`, `<hudson>\n  <version>${lastCore}</version>\n${content}\n</hudson>\n`);
  await writeFile(`${dir}/jenkins.install.InstallUtil.lastExecVersion`, lastCore);
}

/** Whether the script would do more to this home than install plugins. */
export function hasMoreToDo({ home, env }: Installer): boolean {
  return (
    home.clouds.length > 0 || (!!home.lastCore && isOlder(env.JENKINS_VERSION ?? '', home.lastCore)) || home.wasOnDisk
  );
}

export async function runScript(
  container: ContainerSpec,
  env: object,
  volumes: Volumes,
  signal: AbortSignal,
): Promise<Exit> {
  const [, file = '', ...args] = container.command ?? [];
  const [path, terminationLog] = [volumes.hostPath(container, file), terminationLogOf(container, volumes)];
  signal.throwIfAborted();
  const script = spawn('sh', [path, ...args], {
    env: { INSTAR_RETRY_SECONDS: '0', ...env, PATH: process.env.PATH },
    cwd: dirname(path),
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  });
  tether(script);
  const killGroup = (): void => {
    try {
      if (script.pid && script.exitCode === null) process.kill(-script.pid, 'SIGKILL');
    } catch (error) {
      // Node may have reaped it, and not yet said so.
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  };
  signal.addEventListener('abort', killGroup);
  try {
    const [[code], errors] = await Promise.all([once(script, 'close'), text(script.stderr)]);
    return { code: code ?? 137, log: await readFile(terminationLog, 'utf8').catch(() => errors) };
  } finally {
    signal.removeEventListener('abort', killGroup);
  }
}

/** What Jenkins finds in its home. */
export async function readInstallation(home: string): Promise<Installation> {
  const read = async (folder: string, pattern: RegExp) => {
    const all: string[] = await readdir(join(home, folder)).catch(() => []);
    const files = all.filter((name) => pattern.test(name));
    return Promise.all(
      files.map(async (name) => ({
        bytes: await readFile(join(home, folder, name)),
        disabled: all.includes(`${name}.disabled`),
      })),
    );
  };
  const archives = await read('plugins', /\.[jh]pi$/);
  return {
    plugins: archives.flatMap(({ bytes, disabled }) => {
      const plugin = readPluginArchive(bytes);
      return plugin ? { ...plugin, disabled } : [];
    }),
    bootScripts: (await read('init.groovy.d', /\.groovy$/)).map(({ bytes }) => String(bytes)),
  };
}

/** The baseline pins the checksums of real plugins, which no stand-in site can serve. */
export function needsRealArchives({
  container,
  env,
  volumes,
}: Pick<Installer, 'container' | 'env' | 'volumes'>): boolean {
  const lock = volumes.read(container, `${env.INSTAR_FILES_DIR}/plugins.lock`) ?? '';
  return baseline.plugins.every(({ sha256 }) => lock.includes(sha256));
}

/** What the script would have installed, going by its inputs. */
export function presumeInstallation({ container, env, volumes }: Installer): Installation {
  const file = (name: string) => volumes.read(container, `${env.INSTAR_FILES_DIR}/${name}`) ?? '';
  const lines = file('plugins.lock').matchAll(/^\S+ (\S+) (.+)$/gm);
  return {
    plugins: [...lines].map(([, id = '', version = '']) => ({ id, version, dependencies: [] })),
    bootScripts: env.INSTAR_ADMIN_HOOK ? [file('admin.groovy')] : [],
  };
}
