import type { SettingValues } from '../runtime/settings.ts'
import type { Service } from '../runtime/shutdown.ts'
import { decodeSettings, runDecode } from './decode/stage.ts'
import type { Protocol } from './decoder.ts'
import { runState, stateSettings } from './state/stage.ts'

export const processSettings = { ...decodeSettings, ...stateSettings }

export const PROCESS_STAGES = ['decode', 'state'] as const
export type ProcessStage = (typeof PROCESS_STAGES)[number]

export function processStages(
  settings: SettingValues<typeof processSettings>,
  protocols: readonly Protocol[],
): Record<ProcessStage, Service> {
  return { decode: (signal) => runDecode(settings, protocols, signal), state: (signal) => runState(settings, signal) }
}
