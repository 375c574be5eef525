import { expect, test } from 'vitest';
import { freePort, run } from '../../src/sandbox/process.ts';

test('a port that is not in use yet is given to nobody else, in this process or another', async () => {
  const ours = await Promise.all(Array.from({ length: 400 }, freePort));
  const script = `import { freePort } from './dist/sandbox/process.js';
    console.log(JSON.stringify(await Promise.all(Array.from({ length: 400 }, freePort))));`;
  const { stdout } = await run(process.execPath, ['--input-type=module', '-e', script]);
  expect(new Set([...ours, ...JSON.parse(stdout)]).size).toBe(800);
});
