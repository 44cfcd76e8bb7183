import { setFlagsFromString } from 'node:v8'
import type { Command } from 'commander'
import { log } from '../runtime/log.ts'
import { monitoringSettings, serveMonitoring } from '../runtime/monitoring.ts'
import type { Settings, SettingValues } from '../runtime/settings.ts'
import { runTogether, type Service, shutdownSignal } from '../runtime/shutdown.ts'
import { useSettings } from './command.ts'

/**
 * V8 counts buffers towards the size at which it collects its whole heap. A stage's heap is small and its buffers are
 * many, so with the least growth that V8 would choose, it collects several times a second.
 */
const HEAP_GROWTH = '--heap-growing-percent=200'

/** Makes `command` run services until SIGINT or SIGTERM, with metrics if they are asked for. */
export function serve<Declared extends Settings>(
  command: Command,
  declared: Declared,
  services: (settings: SettingValues<Declared>) => Service[] | Promise<Service[]>,
): void {
  const settings = useSettings(command, { ...declared, ...monitoringSettings })
  command.action(async () => {
    const values = settings() as SettingValues<Declared> & SettingValues<typeof monitoringSettings>
    setFlagsFromString(HEAP_GROWTH)
    const signal = shutdownSignal()
    const wanted = await services(values)
    await serveMonitoring(values)
    await runTogether(wanted, signal)
    log.info('stopped')
  })
}
