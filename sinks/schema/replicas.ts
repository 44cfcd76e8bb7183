import type { Database } from '../../runtime/clickhouse.ts'
import { type Cluster, keeperRoot, NO_CLUSTER } from '../../runtime/clickhouse-cluster.ts'
import { Failure } from '../../runtime/errors.ts'
import type { Patience } from '../../runtime/outage.ts'

interface Layout {
  name: string
  shards: number
  servers: number
  /** How many of the servers are the one that answers. */
  local: number
}

const LAYOUTS = `SELECT cluster AS name, toUInt32(uniqExact(shard_num)) AS shards, toUInt32(count()) AS servers,
  toUInt32(sum(is_local)) AS local FROM system.clusters GROUP BY cluster ORDER BY shards, cluster`
const OUR_TABLES = "database = {database:String} AND startsWith(name, 'stored_') AND endsWith(engine, 'MergeTree')"

async function refuseOtherEngines(database: Database, patience: Patience): Promise<void> {
  const { cluster } = database
  const sql = `SELECT name, engine_full FROM system.tables WHERE ${OUR_TABLES} ORDER BY name`
  const params = { database: database.name }
  for (const { name, engine_full } of await database.rows<Record<'name' | 'engine_full', string>>(sql, patience, {
    params,
  })) {
    const path = /^Replicated\w+\('([^']*)'/.exec(engine_full)?.[1]
    if (cluster ? path?.startsWith(keeperRoot(cluster)) : path === undefined) continue
    const table = `The table ${database.name}.${name}`
    if (path !== undefined) {
      throw new Failure(`${table} is replicated under ${path}: set CLICKHOUSE_CLUSTER to the cluster it was made for.`)
    }
    throw new Failure(
      `${table} is not replicated, but CLICKHOUSE_CLUSTER is set: migrate a new database, and replay or copy the rows into it.`,
    )
  }
}

function faultOf({ name, quorum }: Cluster, layouts: Layout[]): string | undefined {
  const layout = layouts.find((one) => one.name === name)
  if (!layout) return `has no cluster ${name}; it knows ${layouts.map((one) => one.name).join(', ') || 'none'}`
  if (layout.shards > 1) {
    return `has ${layout.shards} shards in the cluster ${name}, and copies of a row would not meet: name a cluster of one shard`
  }
  if (layout.local === 0) return `is no member of the cluster ${name}`
  if (Number(quorum) > layout.servers) return `has ${layout.servers} replicas, fewer than CLICKHOUSE_INSERT_QUORUM`
  return undefined
}

/** ClickHouse Cloud's servers share one copy of every table. */
async function sharesStorage(database: Database, patience: Patience): Promise<boolean> {
  const sql = "SELECT 1 FROM system.settings WHERE name = 'cloud_mode' AND value = '1'"
  return (await database.rows(sql, patience)).length > 0
}

/** Fails when rows could end up spread over servers that do not share them. `setting` is CLICKHOUSE_CLUSTER. */
export async function refuseSplitData(
  database: Database,
  setting: string | undefined,
  patience: Patience,
): Promise<void> {
  const { cluster, server } = database
  const layouts = setting === NO_CLUSTER ? [] : await database.rows<Layout>(LAYOUTS, patience)
  const fault = cluster && faultOf(cluster, layouts)
  if (fault) throw new Failure(`${server} ${fault}.`)
  await refuseOtherEngines(database, patience)
  const shared = layouts.find(({ servers, local }) => local > 0 && servers > local)
  if (cluster || !shared || (await sharesStorage(database, patience))) return
  throw new Failure(
    `${server} is one of ${shared.servers} servers in the cluster ${shared.name}, and each would keep only the rows that it is sent: ` +
      `set CLICKHOUSE_CLUSTER to a cluster of one shard, or to ${NO_CLUSTER} if CLICKHOUSE_URL always leads to this server.`,
  )
}

/** Returns once every replica holds all rows that these tables have now. A quorum promises only some of them. */
export async function syncReplicas(database: Database, tables: readonly string[], patience: Patience): Promise<void> {
  if (!database.cluster) return
  const sync = `SYSTEM SYNC REPLICA ON CLUSTER \`${database.cluster.name}\` \`${database.name}\``
  for (const table of tables) await database.execute(`${sync}.${table} LIGHTWEIGHT`, patience)
}
