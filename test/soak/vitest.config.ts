import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/soak/soak.ts'], testTimeout: 0, hookTimeout: 240_000, disableConsoleIntercept: true },
})
