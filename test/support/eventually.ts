import { vi } from 'vitest'

/** Repeats `check` until it no longer throws. Unlike `expect.poll` it also works in hooks. */
export function eventually<Result>(check: () => Result | Promise<Result>, timeout = 90_000) {
  return vi.waitFor(check, { timeout, interval: 50 })
}
