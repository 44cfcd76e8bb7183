import { type AddressInfo, isIPv6 } from 'node:net'
import { log } from '../../runtime/log.ts'
import { firstConnection, type MqttSettings } from '../../runtime/mqtt.ts'
import { runTogether, type Service } from '../../runtime/shutdown.ts'
import { answerAgents } from './agents.ts'
import { Plugin } from './plugin.ts'
import { Robots } from './robots.ts'
import { ROBOT_PATH, robotRoute, viewerRoute } from './routes.ts'
import { listen } from './server.ts'
import type { EnrollSettings } from './settings.ts'
import { Viewers } from './viewers.ts'

/** Serves credentials and answers agents until `signal` aborts. `onReady` gets the address for robots. */
export async function runEnroll(
  settings: EnrollSettings,
  signal: AbortSignal,
  onReady?: (url: string) => void,
): Promise<void> {
  const plugin = new Plugin(settings)
  const connections = [plugin, answerAgents(settings)].filter((one) => one !== undefined)
  const watchers = connections.map(
    (one): Service =>
      (stop) =>
        one.until(stop),
  )
  try {
    // A robot that enrolled any sooner would ask for its modules unheard.
    await Promise.race([Promise.all(connections.map((one) => one.opened)), ...watchers.map((watch) => watch(signal))])
    if (signal.aborted) return
    const viewers = new Viewers(plugin)
    // This also proves that the plugin is there and obeys us.
    await viewers.sweep()
    const routes = new Map([robotRoute(settings, new Robots(plugin, settings)), viewerRoute(settings, viewers)])
    const server = await listen(settings, routes)
    const { address, port } = server.address() as AddressInfo
    const url = `${settings.ENROLL_TLS_CERT ? 'https' : 'http'}://${isIPv6(address) ? `[${address}]` : address}:${port}${ROBOT_PATH}`
    log.info({ url, broker: (settings.ENROLL_BROKER_URL ?? settings.MQTT_URL).address }, 'enrolling robots')
    onReady?.(url)
    await runTogether([...watchers, (stop) => viewers.sweepUntil(stop)], signal).finally(() =>
      server.close().closeAllConnections(),
    )
  } finally {
    for (const connection of connections) connection.close()
  }
}

/** For a command that someone is watching: it fails at once when the broker is away. */
export async function withRobots(settings: MqttSettings, work: (robots: Robots) => Promise<void>): Promise<void> {
  const plugin = new Plugin(settings)
  try {
    await firstConnection(plugin.client, settings)
    await Promise.race([plugin.opened, plugin.refused])
    await work(new Robots(plugin, settings))
  } finally {
    plugin.close()
  }
}
