// Several raw records can yield rows with one key, of which storage shows the first. When that one is stale, the
// others matter: a stale copy must not come to light, and a row that another record still yields must not go.
import { MessageDecoder } from '../processors/decode/message.ts'
import type { Table } from '../proto/records/table.ts'
import { deadLetters, otherMessages } from '../proto/records/tables/undecoded.ts'
import { storageName } from '../sinks/schema/storage.ts'
import { inBatches } from './batches.ts'
import type { Context } from './context.ts'
import { atExpectedKeys, EXPECTED_KEY, ExpectedRows } from './expected.ts'
import { MARKED, type Marks } from './marks.ts'
import { positionPages, readPositions } from './positions.ts'
import { LATENESS_MS, planRange, type RawRuns, readRange } from './raw-range.ts'
import { type Destination, ReplayOutput } from './replay-output.ts'
import { topicTest } from './selection.ts'
import { awaitLanding } from './stage-progress.ts'
import { IS_YIELDED, storedFor } from './stale-rows.ts'
import { atKeys, keptTables, RAW_RECORD, RECORD, ROW_KEY } from './storage.ts'

/** Their rows are named by one arrival, so no other message can yield them. */
const BY_RECEIPT: readonly Table[] = [deadLetters, otherMessages]
const HEIR_COLUMNS = `${ROW_KEY}, ${RAW_RECORD}`
const MOST_TRIES = 4

async function decodeEach(
  context: Context,
  runs: RawRuns,
  inspect: (expected: ExpectedRows) => Promise<void>,
): Promise<void> {
  const decoder = new MessageDecoder(context.protocols)
  await inBatches(runs, () => {
    const expected = new ExpectedRows()
    return {
      get isFull(): boolean {
        return expected.isFull
      },
      add: (message): undefined => void expected.add(message, decoder.decode(message).rows),
      settle: (): Promise<void> => inspect(expected),
    }
  })
}

async function markHeirs(marks: Marks, expected: ExpectedRows): Promise<void> {
  await marks.add(
    `SELECT 'heir', record, ${HEIR_COLUMNS} FROM expected
     JOIN (SELECT DISTINCT record, device_key, xxHash64(device_key) AS device, key_ts, event_id ${marks.of('stale')} AND ${atExpectedKeys()}) AS stale
       USING (${EXPECTED_KEY})
     JOIN records USING (raw_partition, raw_offset)`,
    [expected.rows(), expected.devices(), expected.records()],
    HEIR_COLUMNS,
  )
}

/** Reads the record of each copy that lies beneath a stale row. An earlier copy is older history, and is left alone. */
async function judgeCopies(context: Context, marks: Marks): Promise<void> {
  for (const { table, marks: stale } of await marks.slices('stale')) {
    await marks.add(
      `SELECT 'copy', '${table.name}', ${MARKED}
       FROM (SELECT ${MARKED} FROM ${storageName(table.name)} WHERE ${atKeys([table], stale)}
         AND (event_id, ${RAW_RECORD}) NOT IN (SELECT event_id, ${RAW_RECORD} ${stale})) AS copies
       JOIN (SELECT ${ROW_KEY}, max(version) AS top ${stale} GROUP BY ${ROW_KEY}) AS tops USING (${ROW_KEY})
       WHERE version <= top`,
    )
  }
  for await (const page of positionPages(context, marks.of('copy'))) {
    await decodeEach(context, readPositions(context, page), async (expected) => {
      await markHeirs(marks, expected)
      await marks.add(
        `SELECT 'stale', ${RECORD}, ${MARKED} ${storedFor(expected, keptTables)} AND NOT ${IS_YIELDED}
         AND (event_id, ${RAW_RECORD}) IN (SELECT event_id, ${RAW_RECORD} ${marks.of('copy')})`,
        [expected.records(), expected.rows()],
      )
    })
  }
}

/** A repeat that the window dropped, or that storage has merged away, can be found only in the raw topic. */
async function searchRawForHeirs(context: Context, marks: Marks): Promise<void> {
  const [found] = await context.database.rows<{ devices: string[]; first: number; last: number }>(
    `SELECT groupUniqArray(device_key) AS devices, toUnixTimestamp64Milli(min(received_at)) AS first,
       toUnixTimestamp64Milli(max(received_at)) AS last
     ${marks.of('stale')} AND record NOT IN (${BY_RECEIPT.map(({ name }) => `'${name}'`)})`,
    context.patience,
  )
  const devices = new Set(found?.devices)
  if (!found || devices.size === 0) return
  const range = await planRange(context, { from: Number(found.first), to: Number(found.last) + LATENESS_MS })
  const isAffected = topicTest(context.protocols, (device) => devices.has(device))
  const runs = readRange(context, { ...range, lateness: 0 }, isAffected, 'Looking for repeats of stale rows')
  await decodeEach(context, runs, (expected) => markHeirs(marks, expected))
}

/** Marks the stale copies beneath stale rows, and the heirs to their keys. */
export async function markSharedKeys(context: Context, marks: Marks): Promise<void> {
  await judgeCopies(context, marks)
  await searchRawForHeirs(context, marks)
}

/** Writes the heirs, and no other row of their records, which may lie outside the replay's range. */
export async function storeHeirs(context: Context, destination: Destination, marks: Marks): Promise<void> {
  const decoder = new MessageDecoder(context.protocols)
  const output = new ReplayOutput(destination)
  for await (const page of positionPages(context, marks.of('heir'))) {
    const ids = new Set(page.flatMap(({ eventIds }) => eventIds))
    for await (const messages of readPositions(context, page)) {
      for (const message of messages) {
        for (const row of decoder.decode(message).rows) if (ids.has(`${row.stamp.event_id}`)) output.add(row)
        if (output.isFull) await output.flush(context.patience)
      }
    }
  }
  await output.flush(context.patience)
  await awaitLanding(context)
}

async function isAnyHeirAbsent({ database, patience }: Context, marks: Marks): Promise<boolean> {
  for (const { table, marks: heirs } of await marks.slices('heir')) {
    const stored = `SELECT event_id FROM ${storageName(table.name)} WHERE ${atKeys([table], heirs)}
      AND (event_id, ${RAW_RECORD}) IN (SELECT event_id, ${RAW_RECORD} ${heirs})`
    if ((await database.rows(`SELECT 1 ${heirs} AND event_id NOT IN (${stored}) LIMIT 1`, patience)).length > 0)
      return true
  }
  return false
}

/**
 * Puts the heirs beneath the stale rows, so that the deletion shows them at once. A merge drops such a row again;
 * after it there are fewer parts, and the next try is likely to last.
 */
export async function underlayHeirs(context: Context, destination: Destination, marks: Marks): Promise<void> {
  for (let tries = 0; tries < MOST_TRIES && (await isAnyHeirAbsent(context, marks)); tries++) {
    await storeHeirs(context, destination, marks)
  }
}
