import { defineConfig } from 'vitest/config';

const project = (name: string, include: string, exclude: string[], timeoutMs: number) => ({
  test: { name, include: [include], exclude, testTimeout: timeoutMs, hookTimeout: timeoutMs },
});

export default defineConfig({
  test: {
    maxWorkers: '100%',
    projects: [
      project('unit', 'test/**/*.test.ts', ['test/e2e/**'], 120_000),
      project('e2e', 'test/e2e/**/*.test.ts', [], 600_000),
    ],
  },
});
