// Statements are written once, for a single server. This turns them into those for a cluster of replicas.
import type { ClickHouseSettings } from '@clickhouse/client'
import { matching } from './parsers.ts'
import { optionalSetting, type SettingValues, setting } from './settings.ts'

/** The operator's word that the URL always leads to one server, whatever its neighbours. */
export const NO_CLUSTER = 'none'

export const clusterSettings = {
  CLICKHOUSE_CLUSTER: optionalSetting(
    `A cluster of one shard to replicate every table over, or ${NO_CLUSTER} to use one member of a cluster alone.`,
    matching(/^\w[\w-]{0,99}$/, 'a name in system.clusters: letters, digits, dashes and underscores'),
  ),
  CLICKHOUSE_INSERT_QUORUM: setting(
    'With a cluster, the replicas that must hold a row before it counts as stored: a number, or auto for a majority.',
    matching(/^(auto|[1-9]\d?)$/, 'auto or a number of replicas'),
    'auto',
  ),
}

export interface Cluster {
  readonly name: string
  readonly quorum: string
}

export function clusterOf(settings: SettingValues<typeof clusterSettings>): Cluster | undefined {
  const { CLICKHOUSE_CLUSTER: name, CLICKHOUSE_INSERT_QUORUM: quorum } = settings
  return name === undefined || name === NO_CLUSTER ? undefined : { name, quorum }
}

/**
 * Where Keeper holds a cluster's tables. It has neither `{shard}` nor `{uuid}`: servers that disagreed on one, or a
 * replica that joined later, would each keep rows of their own without any error.
 */
export function keeperRoot({ name }: Cluster): string {
  return `/clickhouse/fleetstream/${name}/`
}

const COMMENTS = /^(?:\s|--.*)*/
const SCHEMA_CHANGE = /^(CREATE|ALTER|DROP|RENAME|EXCHANGE|TRUNCATE|ATTACH|DETACH)\b/i
const SUBJECT =
  /^(?:CREATE(?: OR REPLACE)?|ALTER|DROP) (?:DATABASE|TABLE|(?:MATERIALIZED )?VIEW)(?: IF (?:NOT )?EXISTS)? (?:`\w+`|\w+)(?=\s|$)/
const ENGINE = /^ENGINE = (\w*MergeTree)(?:\((.*)\))?$/m
/** A replay inserts the same rows again on purpose, and a replicated table would drop them as a repeated block. */
const KEEP_REPEATS = 'replicated_deduplication_window = 0'

function replicated(createTable: string, cluster: Cluster): string {
  // It keeps no rows, and only feeds materialized views.
  if (/^ENGINE = Null$/m.test(createTable)) return createTable
  const [line, engine, parameters] = ENGINE.exec(createTable) ?? []
  if (!line) throw new Error(`this table cannot be replicated: ${createTable}`)
  const all = [`'${keeperRoot(cluster)}{database}/{table}'`, "'{replica}'", ...(parameters ? [parameters] : [])]
  const sql = createTable.replace(ENGINE, () => `ENGINE = Replicated${engine}(${all.join(', ')})`)
  return /^SETTINGS /m.test(sql)
    ? sql.replace(/^SETTINGS /m, `$&${KEEP_REPEATS}, `)
    : `${sql}\nSETTINGS ${KEEP_REPEATS}`
}

/** Inserts and deletes stay as they are: a replicated table passes them on by itself. */
export function statementFor(cluster: Cluster | undefined, sql: string): string {
  const statement = cluster && sql.replace(COMMENTS, '').trimEnd()
  if (!cluster || !statement || !SCHEMA_CHANGE.test(statement)) return sql
  if (!SUBJECT.test(statement)) throw new Error(`this statement cannot be run on a cluster: ${statement}`)
  const everywhere = statement.replace(SUBJECT, `$& ON CLUSTER \`${cluster.name}\``)
  return /^CREATE (OR REPLACE )?TABLE/.test(statement) ? replicated(everywhere, cluster) : everywhere
}

/** Below the client's timeout, so that the server says which replica it waited for. */
const REPLICA_WAIT_S = 45

/** What makes the answer to `sql` mean that the replicas have done it. */
export function settingsFor(cluster: Cluster | undefined, sql: string): ClickHouseSettings {
  if (!cluster) return {}
  const statement = sql.replace(COMMENTS, '')
  if (/^INSERT\b/i.test(statement)) {
    const timeout = 1000 * REPLICA_WAIT_S
    return { insert_quorum: cluster.quorum, insert_quorum_parallel: 1, insert_quorum_timeout: timeout, async_insert: 0 }
  }
  if (!SCHEMA_CHANGE.test(statement) && !statement.startsWith('SYSTEM SYNC')) return {}
  // A replica's error comes late in the answer, after the status, unless the server holds the answer back.
  return {
    distributed_ddl_output_mode: 'throw',
    distributed_ddl_task_timeout: `${REPLICA_WAIT_S}`,
    wait_end_of_query: 1,
  }
}
