import { topicName } from '../../proto/topics.ts'
import { clickhouseErrorType, type Database } from '../../runtime/clickhouse.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { listPartitions, listTopics, topicConfig } from '../../runtime/kafka/topics.ts'
import type { Patience } from '../../runtime/outage.ts'
import { views } from '../views/index.ts'
import { readLedger } from './ledger.ts'
import { allSteps } from './migrations.ts'
import { declaredStorage } from './storage.ts'
import { eventPartitions, STATE_TOPICS, topicDefinitions } from './topics.ts'

/** Column types by name, per table or view. */
export type Catalogue = Map<string, Map<string, string>>

const CREATED_NAME = /^CREATE (TABLE|MATERIALIZED VIEW) IF NOT EXISTS (\w+)/
const COLUMN_LINE = /^ {2}([a-z]\w*) (.+?)(?: (?:DEFAULT|MATERIALIZED|ALIAS|CODEC|COMMENT)\b.*|,?)$/gm

export function declaredCatalogue(): Catalogue {
  const catalogue: Catalogue = new Map()
  for (const statement of declaredStorage()) {
    const [, kind, name] = CREATED_NAME.exec(statement) ?? []
    const lines = kind === 'TABLE' ? [...statement.slice(0, statement.indexOf('\nENGINE')).matchAll(COLUMN_LINE)] : []
    if (name) catalogue.set(name, new Map(lines.map(([, column = '', type = '']) => [column, type])))
  }
  for (const { name, columns } of views) {
    catalogue.set(name, new Map(Object.entries(columns).map(([column, { sql }]) => [column, sql])))
  }
  return catalogue
}

export async function presentCatalogue(database: Database, patience: Patience): Promise<Catalogue> {
  const sql = 'SELECT table, name, type FROM system.columns WHERE database = currentDatabase()'
  const catalogue: Catalogue = new Map()
  const columns = await database.rows<Record<'table' | 'name' | 'type', string>>(sql, patience).catch((error) => {
    if (clickhouseErrorType(error) === 'UNKNOWN_DATABASE') return []
    throw error
  })
  for (const { table, name, type } of columns) catalogue.getOrInsert(table, new Map()).set(name, type)
  return catalogue
}

/** The first declared table, view or `table.column` that the database lacks. */
export async function firstLack(database: Database, patience: Patience): Promise<string | undefined> {
  const present = await presentCatalogue(database, patience)
  for (const [table, columns] of declaredCatalogue()) {
    const found = present.get(table)
    if (!found) return table
    for (const name of columns.keys()) if (!found.has(name)) return `${table}.${name}`
  }
  return undefined
}

/** What the database lacks. Tables and columns of the operator's, or of a later release, are no difference. */
export async function databaseDifferences(database: Database, patience: Patience): Promise<string[]> {
  const present = await presentCatalogue(database, patience)
  if (present.size === 0) return [`The database ${database.name} is missing or empty.`]
  const applied = await readLedger(database, patience)
  const steps = allSteps()
  const hasLaterViews = applied.some(({ number }) => number >= steps.length)
  const differences = steps
    .filter(({ number, name }) => !applied.some((one) => one.name === name) && !(number === 0 && hasLaterViews))
    .map(({ number, name }) => (number === 0 ? "The views are not this release's." : `Migration ${name} has not run.`))

  for (const [table, columns] of declaredCatalogue()) {
    const found = present.get(table)
    if (!found) differences.push(`${table} is missing.`)
    for (const [name, type] of found ? columns : []) {
      const foundType = found?.get(name)
      if (foundType === undefined) differences.push(`${table} has no column ${name}.`)
      else if (foundType !== type) differences.push(`${table}.${name} is ${foundType}, not ${type}.`)
    }
  }
  return differences
}

/** Retention is the operator's choice, so it is no difference. */
const BINDING_SETTINGS = ['cleanup.policy', 'message.timestamp.type', 'max.message.bytes']

/** Raw may have more than `rawPartitions`. The state topics must have as many as the events topic. */
export async function topicDifferences(link: KafkaLink, rawPartitions: number, patience: Patience): Promise<string[]> {
  const prefix = link.settings.TOPIC_PREFIX
  const existing = await listTopics(link, patience)
  const events = await eventPartitions(link, patience)
  const stateTopics = STATE_TOPICS.map((kind) => topicName(prefix, kind))
  const differences: string[] = []
  for (const { name, config } of topicDefinitions(prefix, rawPartitions)) {
    if (!existing.includes(name)) {
      differences.push(`The topic ${name} is missing.`)
      continue
    }
    const found = (await listPartitions(link, name, patience)).length
    let partitions = name === topicName(prefix, 'raw') ? Math.max(found, rawPartitions) : found
    if (stateTopics.includes(name)) partitions = events ?? found
    if (found !== partitions) differences.push(`The topic ${name} has ${found} partitions, not ${partitions}.`)
    const present = await topicConfig(link, name, patience)
    for (const key of BINDING_SETTINGS) {
      const [wanted, value] = [config[key], present.get(key)]
      if (wanted === undefined || value === wanted || Number(value) > Number(wanted)) continue
      differences.push(`The topic ${name} has ${key}=${value}, not ${wanted}.`)
    }
  }
  return differences
}
