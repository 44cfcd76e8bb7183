import { DecodeBatch } from '../processors/decode/batch.ts'
import { MessageDecoder } from '../processors/decode/message.ts'
import { decodeSettings } from '../processors/decode/stage.ts'
import { RepeatWindow } from '../processors/decode/window.ts'
import type { RawMessage } from '../proto/raw.ts'
import { type Batch, inBatches } from './batches.ts'
import type { Context } from './context.ts'
import { ExpectedRows } from './expected.ts'
import { Pace } from './pace.ts'
import type { RawRuns } from './raw-range.ts'
import { type Destination, type OutputCounts, ReplayOutput } from './replay-output.ts'

const WINDOW = Number(decodeSettings.DEDUP_WINDOW.defaultText)

export interface Manner {
  /** Only count what would be written and removed. */
  readonly dryRun?: boolean
  /** Raw records a second. */
  readonly rate?: number
}

export interface RewriteCounts extends OutputCounts {
  read: number
}

/**
 * Decodes the records and writes their rows to the derived topics, as the decode stage does. Its window starts empty,
 * so it drops only repeats of rows that it has itself just written. `inspect` sees every row, those repeats too.
 */
export async function rewrite(
  context: Context,
  destination: Destination,
  runs: RawRuns,
  { dryRun, rate }: Manner,
  inspect: (expected: ExpectedRows) => Promise<void>,
): Promise<RewriteCounts> {
  const counts: RewriteCounts = { read: 0, written: {}, expired: 0 }
  const decoder = new MessageDecoder(context.protocols)
  const pace = new Pace(context, rate)
  let window = new RepeatWindow(0)
  let partition: number | undefined

  const newOutput = (): DecodeBatch => new DecodeBatch(decoder, new ReplayOutput(destination, counts))
  const newBatch = (): Batch => {
    const expected = new ExpectedRows()
    let output = newOutput()
    const flush = async (): Promise<void> => {
      if (dryRun) output = newOutput()
      else await output.flush(context.patience)
    }
    return {
      get isFull(): boolean {
        return expected.isFull
      },
      add(message: RawMessage): Promise<void> | undefined {
        if (message.partition !== partition) window = new RepeatWindow(WINDOW)
        partition = message.partition
        expected.add(message, output.add(message, window))
        counts.read++
        if (pace.count()) return flush().then(() => pace.rest())
        return output.isFull ? flush() : undefined
      },
      async settle(): Promise<void> {
        await Promise.all([flush(), inspect(expected)])
        if (!dryRun) await pace.followSink()
      },
    }
  }
  await inBatches(runs, newBatch)
  return counts
}
