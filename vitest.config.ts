import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    // An end-to-end file runs several processes of its own beside the servers, so two keep two cores busy.
    maxWorkers: 2,
    teardownTimeout: 60_000,
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'e2e',
          include: ['test/{e2e,faults}/**/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 240_000,
          hookTimeout: 240_000,
          expect: { poll: { timeout: 90_000, interval: 100 } },
        },
      },
    ],
  },
})
