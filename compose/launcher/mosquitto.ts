import { configureAccounts } from './mosquitto-accounts.ts'
import { systemProgram } from './packages.ts'
import { LOOPBACK, randomPort } from './ports.ts'
import { Server, writePrivateFiles } from './server.ts'
import { sharedFile } from './shared-files.ts'

export interface MosquittoOptions {
  port?: number
  /** Whether clients may connect without logging in. They may by default. */
  anonymous?: boolean
  /** Logins by the dynamic-security plugin and none without, and a WebSocket listener. `url` then has full access. */
  accounts?: { websocketPort?: number }
  /** Whether each listener has logins of its own. */
  perListener?: boolean
  /**
   * More lines of mosquitto.conf. They come last: they override numbers and switches, configure the main listener, or
   * add listeners (on `randomPort()` and `LOOPBACK`) and plugins.
   */
  config?: string[]
}

export type MosquittoAddress = { url: string; port: number; websocketUrl?: string }
export type Mosquitto = Server & MosquittoAddress

/** Writes mosquitto.conf, for a Mosquitto that runs in `dir`. */
export async function configureMosquitto(dir: string, options: MosquittoOptions): Promise<MosquittoAddress> {
  const port = options.port ?? (await randomPort())
  const accounts = options.accounts && (await configureAccounts(dir, options.accounts.websocketPort))
  const config = [
    `per_listener_settings ${options.perListener ?? false}`,
    sharedFile('mosquitto.conf'),
    // Started by root, it would change to a user who cannot write here.
    ...(process.getuid?.() === 0 ? ['user root'] : []),
    'persistence_location ./',
    'connection_messages false',
    ...['error', 'warning', 'notice'].map((type) => `log_type ${type}`),
    `listener ${port} ${LOOPBACK}`,
    `allow_anonymous ${options.anonymous ?? !accounts}`,
    ...(accounts?.config ?? []),
    ...(options.config ?? []),
  ]
  await writePrivateFiles(dir, { 'mosquitto.conf': `${config.join('\n')}\n` })
  return { url: `mqtt://${accounts?.login ?? ''}${LOOPBACK}:${port}`, port, websocketUrl: accounts?.websocketUrl }
}

/** Fetches and configures Mosquitto, with its data in `dir`. */
export async function prepareMosquitto(dir: string, options: MosquittoOptions = {}): Promise<Mosquitto> {
  const program = await systemProgram('mosquitto')
  const address = await configureMosquitto(dir, options)
  const server = new Server({
    name: 'Mosquitto',
    program: { ...program, args: ['-c', 'mosquitto.conf'] },
    dir,
    ports: [address.port, ...(address.websocketUrl ? [Number(new URL(address.websocketUrl).port)] : [])],
    graceSeconds: 20,
  })
  return Object.assign(server, address)
}
