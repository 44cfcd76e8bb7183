import { rawMessageOf } from '../processors/decode/message.ts'
import type { RawMessage } from '../proto/raw.ts'
import type { KafkaRecord } from '../runtime/kafka/batch-reader.ts'
import { PartitionReader } from '../runtime/kafka/reader.ts'
import type { Context } from './context.ts'
import { planRange, type RawRuns, recordsOf } from './raw-range.ts'

/** The raw record of a stored row. */
export interface RowPosition {
  readonly partition: number
  readonly offset: number
  readonly receivedAt: number
  readonly eventIds: readonly string[]
}

const PAGE = 100_000

/** The raw records of the rows in `source` (`FROM ... WHERE ...`), in pages and in order. */
export async function* positionPages(
  { database, patience }: Context,
  source: string,
  params: Record<string, unknown> = {},
): AsyncGenerator<RowPosition[]> {
  for (let after = [-1, 0, 0]; ;) {
    const page = await database.rows<RowPosition>(
      `SELECT raw_partition AS partition, raw_offset AS offset, toUnixTimestamp64Milli(received_at) AS receivedAt,
         groupUniqArray(toString(event_id)) AS eventIds
       ${source} AND raw_partition >= 0 AND (partition, offset, receivedAt) > (${after})
       GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 LIMIT ${PAGE}`,
      patience,
      { params, settings: { output_format_json_quote_64bit_integers: 0 } },
    )
    const last = page.at(-1)
    if (!last) return
    yield page
    if (page.length < PAGE) return
    after = [last.partition, last.offset, last.receivedAt]
  }
}

function* pick(
  records: Iterable<KafkaRecord>,
  partition: number,
  wanted: ReadonlySet<string>,
  offsets: ReadonlySet<number>,
): Generator<RawMessage> {
  for (const record of records) {
    if (!offsets.has(record.offset)) continue
    const message = rawMessageOf(record, partition)
    if (wanted.has(`${message.offset} ${message.receivedAt}`)) yield message
  }
}

/** Those of the records that Kafka still holds. The stretches between them are skipped. */
export async function* readPositions(context: Context, page: readonly RowPosition[]): RawRuns {
  for (const span of (await planRange(context, {})).spans) {
    const held = page.filter(
      ({ partition, offset }) => partition === span.partition && offset >= span.offset && offset < span.end,
    )
    const wanted = new Set(held.map(({ offset, receivedAt }) => `${offset} ${receivedAt}`))
    const offsets = new Set(held.map(({ offset }) => offset))
    const end = (held.at(-1)?.offset ?? 0) + 1
    let reached = 0
    for (const { offset } of held) {
      if (offset < reached) continue
      const reader = new PartitionReader(context.link, [{ ...span, offset, end }], 0)
      for await (const fetched of reader.batches(context.patience)) {
        yield pick(recordsOf(fetched), span.partition, wanted, offsets)
        reached = reader.positions[0]?.offset ?? end
        if (reached > offset) break
      }
    }
  }
}
