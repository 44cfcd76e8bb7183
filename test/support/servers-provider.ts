import type { ClickHouseAddress } from '../../compose/launcher/clickhouse.ts'
import type { BrokerAddress } from '../../compose/launcher/kafka.ts'
import type { Addresses, AskedFor, Wanted } from '../../compose/launcher/launch.ts'
import type { MosquittoAddress } from '../../compose/launcher/mosquitto.ts'
import type { ServerControls } from '../../compose/launcher/server.ts'
import { launcherProvider } from './servers-launcher.ts'

export interface Controlled extends ServerControls {
  readonly pid: number
}

interface Handles {
  mosquitto: Controlled & MosquittoAddress
  /** One handle a broker. */
  kafka: (Controlled & BrokerAddress)[]
  clickhouse: Controlled & ClickHouseAddress
}

export type TestServers<W extends Wanted, Env = Partial<Addresses>> = AskedFor<W, Handles> & {
  env: Env
  /** Ends the servers and deletes their data. */
  stop(): Promise<void>
}

/** A way to get real servers, on random ports and with no data. Tests reach them through this alone. */
export interface ServerProvider {
  start<W extends Wanted>(wanted: W): Promise<TestServers<W>>
}

async function choose(name: string): Promise<ServerProvider> {
  if (name === 'launcher') return launcherProvider
  if (name === 'testcontainers') return (await import('./servers-testcontainers.ts')).testcontainersProvider
  throw new Error('TEST_SERVERS must be launcher or testcontainers.')
}

export const provider: ServerProvider = await choose(process.env.TEST_SERVERS || 'launcher')
