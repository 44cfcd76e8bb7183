import { bridgeSettings } from '../bridge/settings.ts'
import { runBridge } from '../bridge/stage.ts'
import { builtInProtocols } from '../processors/protocols.ts'
import { processSettings, processStages } from '../processors/stages.ts'
import type { SettingValues } from '../runtime/settings.ts'
import type { Service } from '../runtime/shutdown.ts'
import { migrateSettings } from '../sinks/migrate.ts'
import { runSink, sinkSettings } from '../sinks/stage.ts'

export const pipelineSettings = { ...bridgeSettings, ...migrateSettings, ...processSettings, ...sinkSettings }

/** The whole pipeline, for one process to run after `migrate`. */
export function allStages(settings: SettingValues<typeof pipelineSettings>, onSubscribed?: () => void): Service[] {
  return [
    (signal) => runBridge(settings, builtInProtocols, signal, onSubscribed),
    ...Object.values(processStages(settings, builtInProtocols)),
    (signal) => runSink(settings, signal),
  ]
}
