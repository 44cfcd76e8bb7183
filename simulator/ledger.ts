import { crc32 } from 'node:zlib'
import { type Device, deviceKey } from '../proto/protocol.ts'
import type { Message } from './message.ts'

/** The views that simulated messages feed, and the SQL for the `detail` of one of their rows. */
export const VIEW_DETAILS = {
  poses: 'toInt64(round(x * 1000)) * 100003 + toInt64(round(y * 1000))',
  telemetry: 'ifNull(seq, 0) + CRC32(stream)',
  laser_scans: 'length(ranges)',
  laser_configs: 'beam_count',
  paths: 'length(xs)',
  odometry: '0',
  maps: '0',
  system_stats: 'toInt64(round(cpu_load * 1000))',
  batteries: 'toInt64(round(soc * 1000))',
  key_values: 'CRC32(key)',
  alarms: '0',
  device_events: 'ifNull(seq, 0) + CRC32(kind)',
  task_events: "CRC32(concat(task_id, ifNull(status, '')))",
  command_events: 'CRC32(concat(command_id, status))',
} as const
export type LedgerView = keyof typeof VIEW_DETAILS

const BY_RECEIPT: Partial<Record<LedgerView, string>> = {
  // An Orsus will holds a time, and so does the end of a mission in the ORO SDK's timeless key/values.
  device_events: "kind = 'offline' AND protocol = 'orsus'",
  task_events: "match(device_id, '-sdk-[0-9]+$')",
}

/** The SQL that tells whether a simulated row is identified by receipt. */
export function byReceiptSql(view: LedgerView): string {
  return `(device_ts IS NULL OR ${BY_RECEIPT[view] ?? 'false'})`
}

export type TaskStatus = 'pending' | 'running' | 'stopping' | 'completed' | 'failed' | 'cancelled'

export interface ExpectedRow {
  readonly view: LedgerView
  /** Its `device_ts`. Null for a row that is identified by receipt. */
  readonly time: number | null
  /** An integer made of its values, as `VIEW_DETAILS` makes it in SQL. */
  readonly detail: number
  readonly task?: { readonly id: string; readonly status: TaskStatus; readonly time: number }
}

export function poseRow(time: number, x: number, y: number): ExpectedRow {
  return { view: 'poses', time, detail: Math.round(x * 1000) * 100003 + Math.round(y * 1000) }
}

export function deviceEventRow(time: number | null, kind: string, seq = 0): ExpectedRow {
  return { view: 'device_events', time, detail: seq + crc32(kind) }
}

export function taskRow(time: number | null, task: NonNullable<ExpectedRow['task']>): ExpectedRow {
  return { view: 'task_events', time, detail: crc32(task.id + task.status), task }
}

/** A prime below 2^26, so that a square, and a sum of a hundred million fingerprints, is exact in a double. */
const MODULUS = 67_108_859

// Squaring keeps a loss and a double from cancelling out, as they would in a plain sum of times.
function fingerprint(time: number, detail: number): number {
  const base = ((time % MODULUS) + (detail % MODULUS) * 7919) % MODULUS
  return (base * base) % MODULUS
}

/** The SQL for the fingerprint of a row, which `Tally.checksum` sums. */
export function fingerprintSql(view: LedgerView): string {
  const time = 'toUnixTimestamp64Milli(assumeNotNull(device_ts))'
  const base = `toInt64((${time} % ${MODULUS} + (toInt64(${VIEW_DETAILS[view]}) % ${MODULUS}) * 7919) % ${MODULUS})`
  return `(${base} * ${base}) % ${MODULUS}`
}

export interface Tally {
  /** Rows with an identity of their own. A view holds exactly these. */
  rows: number
  /** The sum of their fingerprints. */
  checksum: number
  /** Rows that are identified by receipt, one for each copy sent. A view holds at least these. */
  byReceipt: number
}

/** What one robot sent, and what it really did. */
export class DeviceLedger {
  readonly key: string
  /** Its place in the fleet. */
  readonly index: number
  readonly views: Partial<Record<LedgerView, Tally>> = {}
  /** Corrupted messages, all different, and the sum of their payloads' CRC-32. */
  readonly corrupted = { messages: 0, checksum: 0 }
  /** The last status that it reported for each task. A reboot leaves a task unfinished. */
  readonly tasks = new Map<string, { readonly status: TaskStatus; readonly time: number }>()
  online = false
  boots = 0
  metresDriven = 0
  secondsMoving = 0
  secondsOffline = 0
  localisationLosses = 0

  constructor(device: Device, index: number) {
    this.key = deviceKey(device)
    this.index = index
  }

  record({ rows, fault, payload }: Message): void {
    if (fault === 'corrupt') {
      this.corrupted.messages++
      this.corrupted.checksum += crc32(payload)
    }
    for (const { view, time, detail, task } of rows) {
      this.views[view] ??= { rows: 0, checksum: 0, byReceipt: 0 }
      const tally = this.views[view]
      if (time === null) tally.byReceipt++
      else if (fault !== 'repeat') {
        tally.rows++
        tally.checksum += fingerprint(time, detail)
      }
      if (task && task.time > (this.tasks.get(task.id)?.time ?? -1)) this.tasks.set(task.id, task)
    }
  }
}

/** What a fleet has handed out so far. It grows with robots and tasks, not with messages. */
export class Ledger {
  /** Every device id of the fleet starts with this. */
  readonly idPrefix: string
  readonly devices: DeviceLedger[] = []
  messages = 0
  bytes = 0
  readonly faults = { repeat: 0, reorder: 0, corrupt: 0 }

  constructor(idPrefix: string) {
    this.idPrefix = idPrefix
  }

  open(device: Device): DeviceLedger {
    const account = new DeviceLedger(device, this.devices.length)
    this.devices.push(account)
    return account
  }

  record(message: Message): void {
    this.messages++
    this.bytes += message.payload.length
    if (message.fault) this.faults[message.fault]++
    message.sender.record(message)
  }

  /** A figure of each robot, summed over the fleet. */
  total(figure: (device: DeviceLedger) => number): number {
    return this.devices.reduce((sum, device) => sum + figure(device), 0)
  }

  /** The rows that the fleet adds to a view when no link breaks. */
  rows(view: LedgerView): number {
    return this.total(({ views }) => (views[view]?.rows ?? 0) + (views[view]?.byReceipt ?? 0))
  }
}
