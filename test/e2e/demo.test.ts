import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { INSTAR } from '../../src/sandbox/container.ts';
import { run } from '../../src/sandbox/process.ts';

/** The command of an installed package, which has no sources and no development dependencies. */
function installedInstar() {
  const dir = mkdtempSync(join(tmpdir(), 'instar-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const { files, dependencies, bin } = JSON.parse(readFileSync('package.json', 'utf8'));
  for (const file of ['package.json', ...files]) cpSync(file, join(dir, file), { recursive: true });
  for (const name of Object.keys(dependencies)) {
    const link = join(dir, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve('node_modules', name), link);
  }
  return join(dir, bin.instar);
}

test('the demo tells its whole story from what the package holds', async () => {
  const { code, stdout, stderr } = await run(process.execPath, [installedInstar(), 'demo']);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/SECURITY-9002 +git-client .* Promote lts-2-528-security-.*No advisory is known to be open/s);
  expect(stdout).toMatch(/payments +Connected +2\.528\.1 +lts-2-528 +ManualPolicy/);
  expect(stdout).toMatch(/Rehearsed on 3 of 3 controllers; all passed\..*2-528-3\/promote/s);
  expect(stdout).toMatch(/payments +Connected +2\.528\.3/);
  expect(stdout).toContain('reloads: 1, restarts: 0');
  expect(stdout).toContain('Version 3 is rejected. jenkins.yaml:3');
  expect(stdout).toContain('flashes: 1, 1, 1, 1, 1, 1');
});

/** Those whose command line or environment names the folder. */
const processesIn = (dir) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return ['cmdline', 'environ'].some((file) => readFileSync(`/proc/${pid}/${file}`, 'utf8').includes(dir));
    } catch {
      return false;
    }
  });

test.each([
  ['SIGTERM', 0],
  ['SIGKILL', null],
])('the sandbox serves until %s, and leaves no process behind', async (signal, code) => {
  const dir = mkdtempSync(join(tmpdir(), 'instar-'));
  const sandbox = spawn(process.execPath, [INSTAR, 'sandbox', '--dir', dir, '--empty', '--no-operator'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let said = '';
  sandbox.stdout.on('data', (text) => {
    said += text;
  });
  onTestFinished(() => {
    sandbox.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  });
  await expect.poll(() => existsSync(join(dir, 'sandbox.json'))).toBe(true);
  const { apiUrl, token } = JSON.parse(readFileSync(join(dir, 'sandbox.json'), 'utf8'));
  const reply = await fetch(`${apiUrl}/api/v1/version-candidates`, { headers: { authorization: `Bearer ${token}` } });
  expect(await reply.json()).toEqual({ items: [], upstreamMetadata: 'mirror' });
  expect((await run(process.execPath, [INSTAR, 'sandbox', '--dir', dir])).stderr).toContain('A sandbox is running');
  expect(processesIn(dir).length).toBeGreaterThan(3);
  await expect.poll(() => said).toContain('Ctrl-C');
  const script = [...said.match(/export .*/g), 'kubectl get crd controllers.instar.dev', 'helm list -A'].join(' && ');
  expect(await run('/bin/sh', ['-c', script], { env: { HOME: dir, PATH: dir } })).toMatchObject({ code: 0 });

  sandbox.kill(signal);
  expect((await once(sandbox, 'exit'))[0]).toBe(code);
  await expect.poll(() => processesIn(dir)).toEqual([]);
});
