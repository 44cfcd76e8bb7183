import { clickhouseSettings, withDatabase } from '../runtime/clickhouse.ts'
import { withKafka } from '../runtime/kafka/link.ts'
import { kafkaSettings } from '../runtime/kafka/settings.ts'
import { integer } from '../runtime/parsers.ts'
import { type SettingValues, setting } from '../runtime/settings.ts'
import { Answerer } from './answerer.ts'
import { serveConsole } from './server.ts'

export const consolePortSetting = {
  CONSOLE_PORT: setting('The loopback port of the web page. 0 picks a free one.', integer(0, 65535), '8420'),
}
export const consoleSettings = { ...consolePortSetting, ...kafkaSettings, ...clickhouseSettings }

export function runConsole(settings: SettingValues<typeof consoleSettings>, signal: AbortSignal): Promise<void> {
  return withDatabase(settings, (database) =>
    withKafka(settings, (link) => serveConsole(new Answerer(database, link, signal), settings.CONSOLE_PORT, signal)),
  )
}
