import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Failure, messageOf } from './errors.ts'
import { log } from './log.ts'
import { registry } from './metrics.ts'
import { unavailableServers } from './outage.ts'
import { integer, text } from './parsers.ts'
import { optionalSetting, type SettingValues, setting } from './settings.ts'

export const monitoringSettings = {
  METRICS_PORT: optionalSetting('Serves /metrics, /healthz and /readyz. 0 picks a free port.', integer(0, 65535)),
  METRICS_HOST: setting('The address that METRICS_PORT listens on.', text, '127.0.0.1'),
}

async function answer(path: string | undefined): Promise<[status: number, body: string]> {
  if (path === '/metrics') return [200, await registry.metrics()]
  if (path === '/healthz') return [200, 'alive\n']
  if (path !== '/readyz') return [404, 'not found\n']
  const waitingFor = unavailableServers()
  return waitingFor.length === 0 ? [200, 'ready\n'] : [503, `waiting for ${waitingFor.join(', ')}\n`]
}

/** Listens for as long as the process runs. */
export async function serveMonitoring(settings: SettingValues<typeof monitoringSettings>): Promise<void> {
  if (settings.METRICS_PORT === undefined) return
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url?.split('?')[0])
    response.writeHead(status, { 'content-type': registry.contentType }).end(body)
  })
  await once(server.listen(settings.METRICS_PORT, settings.METRICS_HOST).unref(), 'listening').catch((error) => {
    throw new Failure(`METRICS_PORT ${settings.METRICS_PORT} cannot be used: ${messageOf(error)}`)
  })
  log.info({ port: (server.address() as AddressInfo).port }, 'serving metrics')
}
