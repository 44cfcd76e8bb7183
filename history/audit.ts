import { MessageDecoder } from '../processors/decode/message.ts'
import { AuditBatch, RecentIds } from './audit-batch.ts'
import { inBatches } from './batches.ts'
import { type HistorySettings, type Job, withContext } from './context.ts'
import { Findings, type MissingRecord, type Verdict } from './findings.ts'
import { endingAt, planRange, readRange, sizeOf } from './raw-range.ts'
import { type Selection, selectedTopics } from './selection.ts'
import { processedOffsets } from './stage-progress.ts'
import { lifetimes } from './storage.ts'

export type AuditReport = Readonly<Record<Verdict, number>> & {
  /** The sum of the verdicts. */
  readonly records: number
  /** Records of the time range, of any device, that the stages have yet to finish. They were not examined. */
  readonly unprocessed: number
  readonly held_from?: number
  readonly missing_rows: Readonly<Record<string, number>>
  /** A range that covers every missing record. */
  readonly missing_from?: number
  readonly missing_to?: number
  readonly missing_records: readonly MissingRecord[]
}

/** Accounts for each selected raw record that the stages have processed. It writes nothing. */
export async function audit(
  settings: HistorySettings,
  job: Job,
  { limit = 100, ...selection }: Selection & { readonly limit?: number },
): Promise<AuditReport> {
  return withContext(settings, job, async (context) => {
    const range = await planRange(context, selection)
    const processed = endingAt(range, await processedOffsets(context))

    const findings = new Findings(limit)
    const decoder = new MessageDecoder(job.protocols)
    const auditor = { context, decoder, findings, retention: await lifetimes(context), excused: new RecentIds() }
    const runs = readRange(context, processed, selectedTopics(job.protocols, selection), 'Auditing')
    await inBatches(runs, () => new AuditBatch(auditor))

    const { counts, firstMissing, lastMissing } = findings
    return {
      records: Object.values(counts).reduce((sum, count) => sum + count),
      ...counts,
      unprocessed: sizeOf(range) - sizeOf(processed),
      held_from: range.heldFrom,
      missing_rows: findings.missingRows,
      ...(counts.missing > 0 && { missing_from: firstMissing, missing_to: lastMissing + 1 }),
      missing_records: findings.missingRecords,
    }
  })
}
