import { afterAll, beforeEach, onTestFailed } from 'vitest';
import { type SandboxOptions, startSandbox } from '../src/sandbox/sandbox.ts';

/** One sandbox for a test file: `const sandbox = await useSandbox()`, at the top. */
export async function useSandbox(options: SandboxOptions = {}) {
  const sandbox = await startSandbox(options);
  afterAll(() => sandbox.stop());
  beforeEach(() => {
    const before = sandbox.operator.output().length;
    onTestFailed(() => console.log(sandbox.operator.output().slice(before).slice(-6000)));
  });
  return sandbox;
}
