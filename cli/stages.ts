import { bridgeSettings } from '../bridge/settings.ts'
import { runBridge } from '../bridge/stage.ts'
import type { Protocol } from '../processors/decoder.ts'
import { processSettings, processStages } from '../processors/stages.ts'
import type { SettingValues } from '../runtime/settings.ts'
import type { Service } from '../runtime/shutdown.ts'
import { migrateSettings } from '../sinks/migrate.ts'
import { runSink, sinkSettings } from '../sinks/stage.ts'
import { protocolSettings } from './protocols.ts'

export const pipelineSettings = {
  ...bridgeSettings,
  ...migrateSettings,
  ...processSettings,
  ...protocolSettings,
  ...sinkSettings,
}

/** The whole pipeline, for one process to run after `migrate`. */
export function allStages(
  settings: SettingValues<typeof pipelineSettings>,
  protocols: readonly Protocol[],
  onSubscribed?: () => void,
): Service[] {
  return [
    (signal) => runBridge(settings, protocols, signal, onSubscribed),
    ...Object.values(processStages(settings, protocols)),
    (signal) => runSink(settings, signal),
  ]
}
