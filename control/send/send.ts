import { clickhouseSettings } from '../../runtime/clickhouse.ts'
import { mqttSettings } from '../../runtime/mqtt.ts'
import type { SettingValues } from '../../runtime/settings.ts'
import { refuseUnsupported } from './capabilities.ts'
import { exchange, type SendResult, timeoutOf, type WaitOptions } from './exchange.ts'
import type { CommandOptions } from './outgoing.ts'
import { prepareCommand } from './prepare.ts'

export const sendSettings = { ...mqttSettings, ...clickhouseSettings }

export interface Order {
  readonly deviceKey: string
  readonly type: string
  readonly paramsText: string
}

export async function send(
  settings: SettingValues<typeof sendSettings>,
  { deviceKey, type, paramsText }: Order,
  options: CommandOptions & WaitOptions,
): Promise<SendResult> {
  const command = prepareCommand(deviceKey, type, paramsText, options)
  await refuseUnsupported(settings, deviceKey, type)
  return exchange(settings, command, { ...options, timeoutMs: timeoutOf(options) })
}
