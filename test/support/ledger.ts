import {
  byReceiptSql,
  type DeviceLedger,
  fingerprintSql,
  type Ledger,
  type LedgerView,
  VIEW_DETAILS,
} from '../../simulator/ledger.ts'

type Row = Record<string, unknown>
export type Query = (sql: string) => Promise<Row[]>

export interface LedgerCheck {
  /** Default: every view that the simulator feeds, and `dead_letters`. */
  views?: readonly (LedgerView | 'dead_letters')[]
  /** Rows identified by receipt must not be doubled either. True only while no link breaks. */
  exactReceipts?: boolean
}

const ALL_VIEWS = [...(Object.keys(VIEW_DETAILS) as LedgerView[]), 'dead_letters' as const]
const SHOWN_DIFFERENCES = 20

/**
 * Rejects, listing the differences, unless the views hold what the fleet sent: nothing lost, nothing doubled and
 * nothing changed. It looks once, so poll it. Only devices with the fleet's name count.
 */
export async function expectLedger(query: Query, ledger: Ledger, check: LedgerCheck = {}): Promise<void> {
  // A poll mostly fails, so it stops at the first view that differs.
  for (const view of check.views ?? ALL_VIEWS) {
    const differences = await differencesIn(view, query, ledger, check.exactReceipts ?? false)
    if (differences.length === 0) continue
    const shown = differences.slice(0, SHOWN_DIFFERENCES).join('\n  ')
    throw new Error(`${view} differs from the ledger in ${differences.length} places:\n  ${shown}`)
  }
}

async function differencesIn(view: LedgerView | 'dead_letters', query: Query, ledger: Ledger, exactReceipts: boolean) {
  const rows = await query(sqlFor(view, ledger.idPrefix))
  const found = new Map(rows.map((row) => [String(row.device_key), row]))
  const differences: string[] = []
  for (const device of ledger.devices) {
    const sent = tallyOf(view, device)
    const row = found.get(device.key)
    found.delete(device.key)
    const stored = (column: string) => Number(row?.[column] ?? 0)
    const differ = (text: string) => differences.push(`${device.key}: ${text}`)

    const surplus = stored('identified') - sent.rows
    if (surplus !== 0) {
      differ(
        `${stored('identified')} rows for ${sent.rows} sent, ${surplus < 0 ? `${-surplus} lost` : `${surplus} too many`}`,
      )
    } else if (stored('checksum') !== sent.checksum) {
      differ(`${sent.rows} rows as sent, but with other times or values`)
    }
    const receipts = stored('by_receipt')
    if (receipts < sent.byReceipt || (receipts > sent.byReceipt && (exactReceipts || sent.byReceipt === 0))) {
      differ(`${receipts} rows identified by receipt for ${sent.byReceipt} sent`)
    }
  }
  return [...differences, ...[...found.keys()].map((key) => `${key}: rows of a device that is not in the fleet`)]
}

function tallyOf(view: LedgerView | 'dead_letters', { views, corrupted }: DeviceLedger) {
  if (view !== 'dead_letters') return views[view] ?? { rows: 0, checksum: 0, byReceipt: 0 }
  return { rows: corrupted.messages, checksum: corrupted.checksum, byReceipt: corrupted.messages }
}

function sqlFor(view: LedgerView | 'dead_letters', idPrefix: string): string {
  const prefix = `unhex('${Buffer.from(idPrefix).toString('hex')}')`
  const ofFleet = `FROM ${view} WHERE match(device_id, concat('^', regexpQuoteMeta(${prefix}), '[a-z]+-[0-9]+$'))`
  if (view === 'dead_letters') {
    // A dead letter is identified by receipt, but the simulator makes each corrupted payload different.
    return `SELECT device_key, count() AS identified, sum(CRC32(payload)) AS checksum, sum(copies) AS by_receipt
      FROM (SELECT device_key, payload, count() AS copies ${ofFleet} GROUP BY device_key, payload) GROUP BY device_key`
  }
  const byReceipt = byReceiptSql(view)
  return `SELECT device_key, countIf(NOT ${byReceipt}) AS identified, countIf(${byReceipt}) AS by_receipt,
    sumIf(${fingerprintSql(view)}, NOT ${byReceipt}) AS checksum ${ofFleet} GROUP BY device_key`
}
