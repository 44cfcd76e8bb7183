import type { Addresses, AskedFor, Wanted } from '../../compose/launcher/launch.ts'
import type { ServerControls } from '../../compose/launcher/server.ts'
import { launcherProvider } from './servers-launcher.ts'

interface Controlled extends ServerControls {
  readonly pid: number
}

interface Handles {
  mosquitto: Controlled & { url: string; port: number }
  /** One handle a broker. */
  kafka: (Controlled & { nodeId: number; address: string; listeners: Record<string, string> })[]
  clickhouse: Controlled & { url: string; user: string; password: string; httpPort: number; nativePort: number }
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

export const provider: ServerProvider = launcherProvider
