import { tables } from '../proto/records/index.ts'
import type { Table } from '../proto/records/table.ts'
import { DERIVED_TOPICS, topicName } from '../proto/topics.ts'
import type { Database } from '../runtime/clickhouse.ts'
import type { KafkaLink } from '../runtime/kafka/link.ts'
import { changeTopicConfig, listPartitions, offsetsAt, topicConfig } from '../runtime/kafka/topics.ts'
import type { Patience } from '../runtime/outage.ts'
import { durationText, list, spanMs, text } from '../runtime/parsers.ts'
import { optionalSetting, type Parser, type SettingValues } from '../runtime/settings.ts'
import { FOR_EVER, LONGEST_MS, readRetention, retentionStatements } from './schema/retention.ts'
import { storageName } from './schema/storage.ts'

const span: Parser<number> = (value) => {
  const milliseconds = value === 'forever' ? FOR_EVER : spanMs(value)
  if (!milliseconds || milliseconds < 1000 || (milliseconds > LONGEST_MS && milliseconds !== FOR_EVER)) {
    throw new Error('must be a span such as 12h or 90d, from 1s to 18250d, or forever')
  }
  return Math.ceil(milliseconds / 1000) * 1000
}

function spanText(milliseconds: number): string {
  return milliseconds === FOR_EVER ? 'forever' : durationText(milliseconds)
}

function viewNames(table: Table): string[] {
  return table.views.map(({ name }) => name)
}

const spansByTable: Parser<Map<Table, number>> = (value) => {
  const spans = new Map<Table, number>()
  let others: number | undefined
  for (const pair of list(text)(value)) {
    const [view = '', spanPart = ''] = pair.split(/\s*=\s*/)
    const table = tables.find((one) => viewNames(one).includes(view))
    if (!table && view !== 'all') {
      throw new Error(`must be view=span pairs, each for all or one of ${tables.flatMap(viewNames).join(', ')}`)
    }
    const milliseconds = span(spanPart)
    if (!table) others = milliseconds
    else if ((spans.get(table) ?? milliseconds) === milliseconds) spans.set(table, milliseconds)
    else throw new Error(`must give one span for ${viewNames(table).join(' and ')}, whose rows are in one table`)
  }
  for (const table of tables) if (others && table.views.length > 0 && !spans.has(table)) spans.set(table, others)
  return spans
}

export const retentionSettings = {
  RETENTION_RAW: optionalSetting('How long the raw topic keeps a message, such as 90d or forever (as created).', span),
  RETENTION_DERIVED: optionalSetting('How long the topics of decoded rows keep them (7d as created).', span),
  RETENTION_VIEWS: optionalSetting(
    'How long views keep a row after it was received, such as poses=90d,logs=7d,all=365d (forever as created).',
    spansByTable,
  ),
}

export type RetentionSettings = SettingValues<typeof retentionSettings>

/** The topics whose retention is given, by name. */
export function topicSpans(
  prefix: string,
  { RETENTION_RAW, RETENTION_DERIVED }: RetentionSettings,
): Map<string, number> {
  const spans = new Map<string, number>()
  if (RETENTION_RAW) spans.set(topicName(prefix, 'raw'), RETENTION_RAW)
  if (RETENTION_DERIVED) for (const kind of DERIVED_TOPICS) spans.set(topicName(prefix, kind), RETENTION_DERIVED)
  return spans
}

export function retentionConfig(milliseconds: number): Record<string, string> {
  return { 'retention.ms': `${milliseconds === FOR_EVER ? -1 : milliseconds}` }
}

export interface RetentionChange {
  /** The topic or table. */
  readonly name: string
  readonly shortens: boolean
  /** One sentence on what changes, and on what that deletes today. */
  readonly summary: string
  apply(): Promise<void>
}

async function change(
  subject: { name: string; shown: string; unit: string },
  spans: { present: number; wanted: number },
  countBefore: (time: number) => Promise<number>,
  apply: () => Promise<void>,
): Promise<RetentionChange> {
  const shortens = spans.wanted < spans.present
  let summary = `${subject.shown}: ${spanText(spans.present)} becomes ${spanText(spans.wanted)}`
  if (shortens) {
    const cutOff = Date.now() - spans.wanted
    summary += `, which deletes the ${await countBefore(cutOff)} ${subject.unit} from before ${new Date(cutOff).toISOString()}, and later ones as they age`
  }
  return { name: subject.name, shortens, summary: `${summary}.`, apply }
}

async function recordsBefore(link: KafkaLink, topic: string, time: number, patience: Patience): Promise<number> {
  const partitions = await listPartitions(link, topic, patience)
  return link.use(patience, async (session) => {
    const [starts, ends] = [await offsetsAt(session, partitions, 'start'), await offsetsAt(session, partitions, 'end')]
    const firstKept = (await offsetsAt(session, partitions, Math.max(time, 0))).filter(({ offset }) => offset >= 0)
    return starts.reduce((sum, { partition, offset }) => {
      const until = [...firstKept, ...ends].find((position) => position.partition === partition)
      return sum + (until?.offset ?? offset) - offset
    }, 0)
  })
}

/** What the settings would change. One that is left out changes nothing. */
export async function planRetention(
  link: KafkaLink,
  database: Database,
  settings: RetentionSettings,
  patience: Patience,
): Promise<RetentionChange[]> {
  const changes: RetentionChange[] = []

  for (const [name, wanted] of topicSpans(link.settings.TOPIC_PREFIX, settings)) {
    const configured = Number((await topicConfig(link, name, patience)).get('retention.ms'))
    const present = configured < 0 ? FOR_EVER : configured
    if (present === wanted) continue
    const count = (time: number): Promise<number> => recordsBefore(link, name, time, patience)
    const apply = (): Promise<void> => changeTopicConfig(link, name, retentionConfig(wanted), patience)
    changes.push(await change({ name, shown: `The topic ${name}`, unit: 'records' }, { present, wanted }, count, apply))
  }

  for (const [table, present] of settings.RETENTION_VIEWS ? await readRetention(database, patience) : []) {
    const wanted = settings.RETENTION_VIEWS?.get(table) ?? present
    if (present === wanted) continue
    const name = storageName(table.name)
    const count = async (time: number): Promise<number> => {
      const sql = `SELECT count() AS n FROM ${name} FINAL WHERE received_at < fromUnixTimestamp64Milli({time:Int64})`
      return Number((await database.rows<{ n: number }>(sql, patience, { params: { time } }))[0]?.n)
    }
    const apply = async (): Promise<void> => {
      for (const statement of retentionStatements(name, wanted)) await database.execute(statement, patience)
    }
    const subject = { name, shown: viewNames(table).join(' and '), unit: 'rows' }
    changes.push(await change(subject, { present, wanted }, count, apply))
  }
  return changes
}
