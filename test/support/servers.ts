import { inject } from 'vitest'
import type { Addresses, Wanted } from '../../compose/launcher/launch.ts'
import { provider, type TestServers } from './servers-provider.ts'

export type { Addresses }

declare module 'vitest' {
  interface ProvidedContext {
    sharedServers: Addresses
  }
}

/** The servers that all test files share. Use a prefix, database and client id of your own, and do them no harm. */
export function sharedServers(): Addresses {
  return inject('sharedServers')
}

/**
 * Starts servers that a test may configure, freeze, kill and restart. `env` leads to them, and to the shared ones for
 * those not asked for.
 *
 *     const { clickhouse, env, stop } = await privateServers({ clickhouse: {} })
 *     onTestFinished(stop)
 */
export async function privateServers<W extends Wanted>(wanted: W): Promise<TestServers<W, Addresses>> {
  const servers = await provider.start(wanted)
  return { ...servers, env: { ...sharedServers(), ...servers.env } }
}
