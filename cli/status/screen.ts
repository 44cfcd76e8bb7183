import { columns, counted } from '../terminal-text.ts'
import type { ClickHouseStatus } from './clickhouse.ts'
import type { KafkaStatus } from './kafka.ts'

const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB']

function bytesText(bytes: number | null): string {
  if (bytes === null) return 'unknown'
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), BYTE_UNITS.length - 1)
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${BYTE_UNITS[power]}`
}

function stageLines({ bridges, stages }: KafkaStatus): string[] {
  const connected = bridges.filter(({ state }) => state === 'connected').length
  const remark = (members: number, missed = 0): string =>
    [members === 0 && 'not running', missed > 0 && `Kafka deleted ${counted(missed, 'unread message')}`]
      .filter(Boolean)
      .join('; ')
  return columns([
    ['stage', 'members', 'lag (messages)', 'lag (seconds)'],
    ['bridge', connected, '', '', remark(connected)],
    ...stages.map(({ stage, members, lag_messages, lag_seconds, missed_messages }) => [
      stage,
      members,
      lag_messages,
      Math.round(lag_seconds * 10) / 10,
      remark(members, missed_messages),
    ]),
  ])
}

function bridgeLines({ bridges }: KafkaStatus): string[] {
  if (bridges.length === 0) return []
  return columns([
    ['MQTT client id', 'state', 'seen at', 'broker', 'filters'],
    ...bridges.map((one) => [one.client_id, one.state, one.seen_at, one.broker, one.filters.join(',')]),
  ])
}

function rawLine({ raw: { oldest, complete_from } }: KafkaStatus): string {
  if (oldest === null) return 'Raw holds no message.'
  return `Raw reaches back to ${oldest}${complete_from === oldest ? '' : `, and is complete from ${complete_from}`}.`
}

/** Paragraphs of lines. */
export function describeKafka(status: KafkaStatus): string[][] {
  const topics = status.topics.map((one) => [one.topic, one.partitions, one.messages, bytesText(one.bytes)])
  return [
    stageLines(status),
    bridgeLines(status),
    [rawLine(status)],
    columns([['topic', 'partitions', 'messages', 'size'], ...topics]),
  ]
}

export function describeClickHouse({ dead_letters, tables }: ClickHouseStatus): string[][] {
  const letters = dead_letters.map((one) => [one.reason, one.last_hour, one.last_day, one.total, one.latest])
  const filled = tables.filter(({ rows }) => rows > 0).map(({ table, rows, bytes }) => [table, rows, bytesText(bytes)])
  return [
    letters.length > 0
      ? columns([['dead letters', 'last hour', 'last day', 'total', 'latest'], ...letters])
      : ['No dead letters.'],
    columns([['table', 'stored rows', 'size'], ...filled]),
  ]
}
