import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { collectDefaultMetrics } from 'prom-client'
import { Failure, messageOf } from './errors.ts'
import { obstacles, updateGauges } from './health.ts'
import { log } from './log.ts'
import { registry } from './metrics.ts'
import { integer, text } from './parsers.ts'
import { optionalSetting, type SettingValues, setting } from './settings.ts'

export const monitoringSettings = {
  METRICS_PORT: optionalSetting('Serves /metrics, /healthz and /readyz. 0 picks a free port.', integer(0, 65535)),
  METRICS_HOST: setting('The address that METRICS_PORT listens on.', text, '127.0.0.1'),
}

async function answer(path: string | undefined): Promise<[status: number, body: string]> {
  if (path === '/healthz') return [200, 'alive\n']
  if (path === '/readyz') {
    const reasons = await obstacles()
    return reasons.length === 0 ? [200, 'ready\n'] : [503, `${reasons.join('\n')}\n`]
  }
  if (path !== '/metrics') return [404, 'not found\n']
  await updateGauges()
  return [200, await registry.metrics()]
}

/** CPU, memory and start time. Those of Node.js's internals break the naming rules, and one needs a fast timer. */
function collectProcessMetrics(): void {
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 3_600_000 })
  for (const { name } of registry.getMetricsAsArray()) if (name.startsWith('nodejs_')) registry.removeSingleMetric(name)
}

/** Listens for as long as the process runs. */
export async function serveMonitoring(
  settings: SettingValues<typeof monitoringSettings> & { readonly TOPIC_PREFIX?: string },
): Promise<void> {
  if (settings.METRICS_PORT === undefined) return
  if (settings.TOPIC_PREFIX) registry.setDefaultLabels({ pipeline: settings.TOPIC_PREFIX })
  collectProcessMetrics()
  const server = createServer(async (request, response) => {
    // Watching must never end the work that it watches.
    const [status, body] = await answer(request.url?.split('?')[0]).catch((error) => [500, messageOf(error)] as const)
    response.writeHead(status, { 'content-type': registry.contentType }).end(body)
  })
  // A scraper's kept connection must not keep the process alive.
  server.on('connection', (socket) => socket.unref())
  await once(server.listen(settings.METRICS_PORT, settings.METRICS_HOST).unref(), 'listening').catch((error) => {
    throw new Failure(`METRICS_PORT ${settings.METRICS_PORT} cannot be used: ${messageOf(error)}`)
  })
  log.info({ port: (server.address() as AddressInfo).port }, 'serving metrics')
}
