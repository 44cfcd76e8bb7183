import { kafkaSettings } from '../runtime/kafka/settings.ts'
import { mqttSettings } from '../runtime/mqtt.ts'
import { list, matching, text } from '../runtime/parsers.ts'
import { optionalSetting, type SettingValues } from '../runtime/settings.ts'

// A shared subscription would lose the order of a robot's messages, and the share of a member that leaves.
const FILTER = /^(?!\$share\/)((\+|[^/+#]*)\/)*(\+|#|[^/+#]*)$/

export const bridgeSettings = {
  ...mqttSettings,
  MQTT_CLIENT_ID: optionalSetting(
    "Names the bridge's MQTT session, so keep it, and give each bridge its own. Default: <TOPIC_PREFIX>-bridge",
    text,
  ),
  MQTT_TOPICS: optionalSetting(
    "Comma-separated topic filters. Default: every protocol's topics",
    list(matching(FILTER, 'a comma-separated list of MQTT topic filters, none of them $share/')),
  ),
  ...kafkaSettings,
}
export type BridgeSettings = SettingValues<typeof bridgeSettings>

export function clientIdOf(settings: BridgeSettings): string {
  return settings.MQTT_CLIENT_ID ?? `${settings.TOPIC_PREFIX}-bridge`
}
