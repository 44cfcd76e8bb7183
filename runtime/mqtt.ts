import { connect, type IClientOptions, type MqttClient } from 'mqtt'
import { oneOf, serverUrl } from './parsers.ts'
import { type SettingValues, setting } from './settings.ts'

export const mqttSettings = {
  MQTT_URL: setting(
    'The MQTT broker. It may hold user and password.',
    serverUrl('mqtt', 'mqtts', 'ws', 'wss'),
    'mqtt://localhost:1883',
  ),
  MQTT_VERSION: setting('The MQTT version to speak.', oneOf('5', '3.1.1'), '5'),
}
export type MqttSettings = SettingValues<typeof mqttSettings>

export function mqttServerName(settings: MqttSettings): string {
  return `the MQTT broker at ${settings.MQTT_URL.address}`
}

/** Starts to connect. Handlers that are added in the same tick miss nothing. */
export function connectMqtt({ MQTT_URL, MQTT_VERSION }: MqttSettings, options: IClientOptions = {}): MqttClient {
  const { address, username, password } = MQTT_URL
  return connect(address, { username, password, protocolVersion: MQTT_VERSION === '5' ? 5 : 4, ...options })
}
