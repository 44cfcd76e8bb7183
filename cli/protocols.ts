import { overlap } from '../bridge/filters.ts'
import type { Protocol } from '../processors/decoder.ts'
import { builtInProtocols } from '../processors/protocols.ts'
import { log } from '../runtime/log.ts'
import { text } from '../runtime/parsers.ts'
import { optionalSetting, type SettingValues } from '../runtime/settings.ts'

export const protocolSettings = {
  MAPPINGS_FILE: optionalSetting(
    'A YAML file that describes further robots, and aliases of topics. Give every command the same one.',
    text,
  ),
}
export type ProtocolSettings = SettingValues<typeof protocolSettings> & { readonly MQTT_TOPICS?: readonly string[] }

/** The built-in protocols, and those of the mappings file. The libraries that read one are loaded only for one. */
export async function protocolsOf({ MAPPINGS_FILE, MQTT_TOPICS }: ProtocolSettings): Promise<readonly Protocol[]> {
  if (MAPPINGS_FILE === undefined) return builtInProtocols
  const { loadMappings } = await import('./mappings/load.ts')
  const protocols = loadMappings(MAPPINGS_FILE, builtInProtocols)
  const filters = protocols
    .filter((protocol) => !builtInProtocols.includes(protocol))
    .flatMap((protocol) => protocol.filters)
    .filter((filter) => MQTT_TOPICS?.every((wanted) => !overlap(wanted, filter)))
  if (filters.length > 0)
    log.warn({ filters }, 'MQTT_TOPICS leaves out these mapped topics: add them, unless another bridge takes them')
  return protocols
}
