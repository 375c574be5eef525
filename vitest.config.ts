import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/build.ts',
    maxWorkers: 2,
    // Several control planes share the cores. With one thread each and fewer collections, they waste less of them.
    env: { GOMAXPROCS: '1', GOGC: '600' },
    // Deadlines only end a hung test. They are wide so that a busy machine fails nothing.
    testTimeout: 180_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 90_000, interval: 50 } },
  },
});
