import { deadLetters } from '../proto/records/tables/undecoded.ts'
import { TOUCHED_HOURS, TOUCHES } from '../sinks/schema/derived.ts'
import { storageName } from '../sinks/schema/storage.ts'
import { lowerActivity } from './activity.ts'
import type { Context } from './context.ts'
import { MARKED, type Marks, type Slice } from './marks.ts'
import type { Destination } from './replay-output.ts'
import { markSharedKeys, storeHeirs, underlayHeirs } from './shared-keys.ts'
import { addCounts, type RowCounts } from './stale-rows.ts'
import { atKeys, keptTables, RAW_RECORD, ROW_KEY, together } from './storage.ts'

/**
 * The dead letter of a refused row has the row's key. It is stale once the row is stored, unless the sink has written
 * it anew since the replay began: then what is stored is an earlier decoding, and today's is still refused.
 */
async function markAnsweredLetters(marks: Marks, beganAt: number): Promise<void> {
  const letters = `FROM ${storageName(deadLetters.name)} WHERE reason = 'refused_by_clickhouse' AND ${atKeys([deadLetters], marks.of('letter'))}`
  const others = keptTables.filter((table) => table !== deadLetters)
  await marks.add(
    `SELECT 'stale', '${deadLetters.name}', ${MARKED} ${letters}
     AND (${ROW_KEY}) IN (SELECT ${ROW_KEY} FROM ${together(others)} WHERE ${atKeys(others, letters)})
     AND (${ROW_KEY}) NOT IN (SELECT ${ROW_KEY} ${letters} AND inserted_at >= fromUnixTimestamp64Milli(${beganAt}))`,
  )
}

/** An insert tells the hourly summaries by itself that they are out of date. A deletion does not. */
async function touchHours({ database, patience }: Context, { table, marks }: Slice): Promise<void> {
  const time = TOUCHES.get(table)?.time
  if (!time) return
  await database.execute(
    `INSERT INTO ${TOUCHED_HOURS} (record, hour, device_key, touched_at)
    SELECT DISTINCT record, toStartOfHour(${time}), device_key, now64(3) ${marks}`,
    patience,
  )
}

async function deleteStale(context: Context, marks: Marks): Promise<RowCounts> {
  const { database, patience, progress } = context
  const removed: RowCounts = {}
  for (const slice of await marks.slices('stale')) {
    const { table, marks: stale, nearby } = slice
    progress(`Removing stale rows of ${table.name}`)
    const copy = `event_id, key_ts, xxHash64(device_key), ${RAW_RECORD}`
    // Before, in case this process is killed; after, in case the hours were refreshed in between.
    await touchHours(context, slice)
    await marks.deleteMarked(storageName(table.name), `${nearby} AND (${copy}) IN (SELECT ${copy} ${stale})`)
    await touchHours(context, slice)
    const count = `SELECT record, uniqExact(event_id, key_ts) AS rows ${stale}
      AND (event_id, key_ts) NOT IN (SELECT event_id, key_ts ${marks.of('heir')}) GROUP BY record`
    addCounts(removed, await database.rows(count, patience))
  }
  return removed
}

/** Call once the replay's rows have landed. `beganAt` is by ClickHouse's clock. Returns the removed rows by table. */
export async function removeStale(
  context: Context,
  destination: Destination,
  marks: Marks,
  beganAt: number,
): Promise<RowCounts> {
  if (await marks.has('stale')) await markSharedKeys(context, marks)
  if (await marks.has('letter')) await markAnsweredLetters(marks, beganAt)
  await lowerActivity(context, marks)
  await underlayHeirs(context, destination, marks)
  const removed = await deleteStale(context, marks)
  if (await marks.has('heir')) await storeHeirs(context, destination, marks)
  await marks.discard()
  return removed
}
