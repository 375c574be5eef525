import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { readPluginArchive } from '../jenkins/archive.ts';
import type { Container } from '../jenkins/container.ts';
import type { Exit } from '../jenkins/jenkins.ts';
import type { ContainerSpec } from './node.ts';
import type { Volumes } from './volumes.ts';

export type Installation = Pick<Container, 'plugins' | 'bootScripts'>;

export interface Installer {
  container: ContainerSpec;
  env: Record<string, string>;
  volumes: Volumes;
}

/** No other init container's command is ever run on this machine. */
export function isInstaller({ command = [] }: ContainerSpec): boolean {
  return command.length === 2 && command[0] === 'sh' && command[1]?.endsWith('/install-plugins.sh') === true;
}

/** Runs the script for real, with every path in its environment moved into the kubelet's folder. */
export async function runInstaller({ container, env, volumes }: Installer, signal: AbortSignal): Promise<Exit> {
  const onHost = (value: string) => (value.startsWith('/') ? volumes.hostPath(container, value) : value);
  const terminationLog = onHost(container.terminationMessagePath ?? '/dev/termination-log');
  await volumes.writeOut(container);
  await mkdir(dirname(terminationLog), { recursive: true });
  await rm(terminationLog, { force: true });
  signal.throwIfAborted();

  const mapped = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, onHost(value)]));
  const script = spawn('sh', [onHost(container.command?.[1] ?? '')], {
    env: { INSTAR_RETRY_SECONDS: '0', ...mapped, PATH: process.env.PATH },
    cwd: volumes.podDir,
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  });
  const killGroup = () => script.pid && script.exitCode === null && process.kill(-script.pid, 'SIGKILL');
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
    const names = await readdir(join(home, folder)).catch(() => []);
    return Promise.all(names.filter((name) => pattern.test(name)).map((name) => readFile(join(home, folder, name))));
  };
  return {
    plugins: (await read('plugins', /\.[jh]pi$/)).flatMap((archive) => readPluginArchive(archive) ?? []),
    bootScripts: (await read('init.groovy.d', /\.groovy$/)).map(String),
  };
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
