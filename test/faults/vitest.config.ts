import { defineConfig } from 'vitest/config';
import config from '../../vitest.config.ts';

export default defineConfig({
  test: { ...config.test, include: ['test/faults/all.ts'], reporters: ['verbose'], testTimeout: 3_600_000 },
});
