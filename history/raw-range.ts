import { rawMessageOf } from '../processors/decode/message.ts'
import type { RawMessage } from '../proto/raw.ts'
import type { KafkaRecord } from '../runtime/kafka/batch-reader.ts'
import { type Fetched, PartitionReader } from '../runtime/kafka/reader.ts'
import { listPartitions, offsetsAt, type Position } from '../runtime/kafka/topics.ts'
import { briefly } from '../runtime/outage.ts'
import type { Context } from './context.ts'
import type { Selection, TopicTest } from './selection.ts'

/** Raw records come in runs: those of one partition together, by rising offset. Each run can be walked once. */
export type RawRuns = AsyncIterable<Iterable<RawMessage>>

/** The offsets of one partition among which the records of a time range lie. */
export interface Span extends Position {
  readonly end: number
  /** Where the first record after the range stands. Stragglers may follow it. */
  readonly likelyEnd: number
}

export interface RawRange {
  readonly spans: readonly Span[]
  readonly from: number
  readonly to: number
  /** How far past `to` a partition is read for stragglers. */
  readonly lateness: number
  /** Set when the range starts before this time, from which on Kafka holds every record. */
  readonly heldFrom?: number
}

/** How much later than its `received_at` a record is looked for: a bridge may have been cut off from Kafka. */
export const LATENESS_MS = 24 * 3600 * 1000

async function firstTime({ link, patience }: Context, span: Span): Promise<number | undefined> {
  for await (const fetched of new PartitionReader(link, [span], 0).batches(patience)) {
    for (const { records } of fetched) for (const { timestamp } of records) return timestamp
  }
  return undefined
}

/** `whole` are the spans that start at their partition's first record. */
async function findHeldFrom(context: Context, whole: readonly Span[], isAll: boolean): Promise<number | undefined> {
  const trimmed = whole.filter(({ offset }) => offset > 0)
  if (trimmed.length === 0 && !isAll) return undefined
  const times: number[] = []
  for (const span of trimmed.length > 0 ? trimmed : whole) {
    const time = await firstTime(context, span)
    if (time !== undefined) times.push(time)
  }
  if (times.length === 0) return undefined
  return trimmed.length > 0 ? Math.max(...times) : Math.min(...times)
}

/** Finds the selection's times in what the raw topic holds now. */
export async function planRange(context: Context, { from, to }: Selection): Promise<RawRange> {
  const { link, patience, rawTopic: topic } = context
  const partitions = await listPartitions(link, topic, briefly(patience.signal))
  const offsets = async (where: 'start' | 'end' | number): Promise<Map<number, number>> => {
    const found = await link.use(patience, (session) => offsetsAt(session, partitions, where))
    return new Map(found.filter(({ offset }) => offset >= 0).map(({ partition, offset }) => [partition, offset]))
  }
  const [starts, ends] = [await offsets('start'), await offsets('end')]
  // To Kafka, times below zero have other meanings.
  const firsts = from === undefined ? starts : await offsets(Math.max(from, 0))
  const afters = to === undefined ? ends : await offsets(Math.max(to, 0))
  const spans = partitions
    .toSorted((a, b) => a.partition - b.partition)
    .map(({ partition }) => {
      const end = ends.get(partition) ?? 0
      const offset = Math.min(firsts.get(partition) ?? end, end)
      return { topic, partition, offset, end, likelyEnd: Math.min(Math.max(afters.get(partition) ?? end, offset), end) }
    })
  const whole = spans.filter(({ partition, offset }) => offset === starts.get(partition))
  const held = from === undefined ? undefined : await findHeldFrom(context, whole, whole.length === spans.length)
  const range = {
    spans,
    from: from ?? Number.NEGATIVE_INFINITY,
    to: to ?? Number.POSITIVE_INFINITY,
    lateness: LATENESS_MS,
  }
  return held !== undefined && held > range.from ? { ...range, heldFrom: held } : range
}

/** The range without what stands at or after these offsets. */
export function endingAt(range: RawRange, offsets: ReadonlyMap<number, number>): RawRange {
  const spans = range.spans.map((span) => {
    const end = Math.min(span.end, Math.max(offsets.get(span.partition) ?? 0, span.offset))
    return { ...span, end, likelyEnd: Math.min(span.likelyEnd, end) }
  })
  return { ...range, spans }
}

/** About how many records the range holds, of all devices. */
export function sizeOf({ spans }: Pick<RawRange, 'spans'>): number {
  return spans.reduce((sum, { offset, likelyEnd }) => sum + likelyEnd - offset, 0)
}

export function recordsOf(fetched: readonly Fetched[]): Iterable<KafkaRecord> {
  return fetched[0]?.records ?? []
}

/**
 * One partition after the other: a batch then holds long stretches of few devices, which lie together in storage.
 * Times do not rise with offsets, so a partition is left only when a whole fetch lies well after the range.
 */
export async function* readRange(
  { link, patience, progress }: Context,
  { spans, from, to, lateness }: RawRange,
  isWanted: TopicTest | undefined,
  step: string,
): RawRuns {
  const total = sizeOf({ spans })
  let earliest = 0
  function* pick(records: Iterable<KafkaRecord>, partition: number): Generator<RawMessage> {
    for (const record of records) {
      const time = Math.max(record.timestamp, 0)
      if (time < earliest) earliest = time
      if (time >= from && time < to && (!isWanted || isWanted(record.key ?? ''))) yield rawMessageOf(record, partition)
    }
  }

  let done = 0
  for (const span of spans) {
    const reader = new PartitionReader(link, [span], 0)
    for await (const fetched of reader.batches(patience)) {
      earliest = Number.POSITIVE_INFINITY
      yield pick(recordsOf(fetched), span.partition)
      progress(step, done + Math.min(reader.positions[0]?.offset ?? 0, span.likelyEnd) - span.offset, total)
      if (Number.isFinite(earliest) && earliest >= to + lateness) break
    }
    done += span.likelyEnd - span.offset
  }
}
