import type { RawMessage } from '../proto/raw.ts'
import type { RawRuns } from './raw-range.ts'

export interface Batch {
  readonly isFull: boolean
  /** A promise, when the next record must wait for something. */
  add(message: RawMessage): Promise<void> | undefined
  /** Called once, when nothing more will be added. */
  settle(): Promise<void>
}

/** Fills batch after batch. While ClickHouse works on one, the next is being decoded. */
export async function inBatches(runs: RawRuns, newBatch: () => Batch): Promise<void> {
  let batch: Batch | undefined
  let settling = Promise.resolve()
  const handOver = async (): Promise<void> => {
    await settling
    settling = batch?.settle() ?? settling
    // A failure is thrown when it is next awaited.
    settling.catch(() => undefined)
    batch = undefined
  }
  for await (const messages of runs) {
    for (const message of messages) {
      batch ??= newBatch()
      const wait = batch.add(message)
      if (wait) await wait
      if (batch.isFull) await handOver()
    }
  }
  await handOver()
  await settling
}
