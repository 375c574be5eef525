import { spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runScript } from '../../src/sandbox/kubelet/installer.ts';

// Node reaps all children that have ended before it reports the first of them.
test('a script may be stopped after its end, and before that is reported', async ({ onTestFinished }) => {
  const dir = mkdtempSync(join(tmpdir(), 'instar-script-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'script'), 'echo $$ > pid; exit 3');
  const volumes = { hostPath: (_, path) => join(dir, path) };
  const stopping = new AbortController();

  const other = spawn('true').on('exit', () => stopping.abort());
  const exit = runScript({ command: ['sh', 'script'] }, {}, volumes, stopping.signal);
  const untilEnded = 'until grep -q zombie "/proc/$0/status" && grep -q zombie "/proc/$(cat pid)/status"; do :; done';
  spawnSync('sh', ['-c', untilEnded, `${other.pid}`], { cwd: dir });

  expect(await exit).toEqual({ code: 3, log: '' });
});
