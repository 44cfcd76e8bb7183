import { deviceOfKey } from '../../proto/protocol.ts'
import { arrivalTime } from '../../proto/raw.ts'
import { FINAL_STATUSES, mergedTaskColumns, type Task } from '../../proto/records/task.ts'
import { arrivalOf, clipped, later, type TaskEvent } from './events.ts'

type Field = keyof typeof mergedTaskColumns | 'started_at'
const FIELDS = [...Object.keys(mergedTaskColumns), 'started_at'] as Field[]

/** A task event, reduced to what decides the task. */
interface Report {
  readonly id: bigint
  readonly arrival: bigint
  readonly ts: number
  readonly seq: bigint
  /** Whether `ts` is the robot's own time. */
  readonly isDated: boolean
  /** False for a broker's replay that cannot be matched with its original. */
  readonly isLive: boolean
  /** In the order of `FIELDS`. */
  readonly values: readonly (string | number | null)[]
}

type StoredReport = [
  id: string,
  arrival: string,
  ts: number,
  seq: string,
  isDated: 0 | 1,
  isLive: 0 | 1,
  ...Report['values'],
]

/** A record's `merge`. */
export interface Merge {
  readonly reports: StoredReport[]
  /** Ids of the latest reports that were let go, so that their repeats are not taken for news. */
  readonly outranked: string[]
}

/** These are kept even if they decide nothing now: an earlier copy or a correction can demote those above them. */
const TOP_REPORTS = 4
const MOST_OUTRANKED = { unfinished: 128, finished: 16 }
const [STATUS, PROGRESS] = [FIELDS.indexOf('status'), FIELDS.indexOf('progress_percent')]

function isFinal({ values }: Report): boolean {
  return FINAL_STATUSES.includes(`${values[STATUS]}`)
}

/** Orders reports of one time: by arrival if that is all we know of it, else by how far the task has got. */
function tieBreak({ isDated, arrival, values }: Report): bigint {
  if (!isDated) return arrival
  const phase = values[STATUS] === 'pending' ? 0 : values[STATUS] === 'stopping' ? 2 : 1
  return BigInt(phase * 1_000_000 + Math.floor(1000 * Math.min(Math.max(Number(values[PROGRESS]) || 0, 0), 100)))
}

function compare(one: bigint, other: bigint): number {
  return Number(one > other) - Number(one < other)
}

/** Highest first. It must equal the rank in `sinks/views/tasks.ts`. */
function byRank(one: Report, other: Report): number {
  return (
    Number(isFinal(other)) - Number(isFinal(one)) ||
    Number(other.isLive) - Number(one.isLive) ||
    other.ts - one.ts ||
    compare(other.seq, one.seq) ||
    compare(tieBreak(other), tieBreak(one)) ||
    compare(other.id, one.id)
  )
}

function reportOf(event: TaskEvent): Report {
  return {
    id: BigInt(event.event_id),
    arrival: arrivalOf(event),
    ts: event.ts,
    seq: BigInt(event.seq ?? 0),
    isDated: event.ts === event.device_ts,
    isLive: event.origin !== 'retained_by_receipt',
    values: FIELDS.map((field) => {
      const value = event[field]
      return typeof value === 'string' ? clipped(value) : value
    }),
  }
}

/** The reports that decide a task. The result depends neither on their order nor on repeats. */
export class TaskState {
  /** Highest rank first, and never empty once an event is applied. */
  #reports: Report[]
  #outranked: string[]

  constructor({ reports, outranked }: Merge = { reports: [], outranked: [] }) {
    this.#outranked = outranked
    this.#reports = reports.map(([id, arrival, ts, seq, isDated, isLive, ...values]) => {
      return {
        id: BigInt(id),
        arrival: BigInt(arrival),
        ts,
        seq: BigInt(seq),
        isDated: isDated === 1,
        isLive: isLive === 1,
        values,
      }
    })
  }

  get merge(): Merge {
    const reports = this.#reports.map(({ id, arrival, ts, seq, isDated, isLive, values }): StoredReport => {
      return [`${id}`, `${arrival}`, ts, `${seq}`, isDated ? 1 : 0, isLive ? 1 : 0, ...values]
    })
    return { reports, outranked: this.#outranked }
  }

  get isFinished(): boolean {
    return this.#reports.some(isFinal)
  }

  /** Of any report, replays too. */
  get latestArrival(): bigint {
    return this.#reports.map(({ arrival }) => arrival).reduce(later, 0n)
  }

  /** As in storage, the first arrival of an event wins, and on a tie the later decoding. */
  apply(event: TaskEvent): void {
    const report = reportOf(event)
    const copy = this.#reports.find(({ id }) => id === report.id)
    if (copy ? copy.arrival < report.arrival : this.#outranked.includes(`${report.id}`)) return
    this.#reports = [...this.#reports.filter((one) => one !== copy), report].sort(byRank)
    if (this.#reports.length > TOP_REPORTS) this.#prune()
  }

  /** `interrupted` is when the device last went offline or rebooted. */
  columns(device_key: string, task_id: string, interrupted: bigint): Task {
    const fields = Object.fromEntries(FIELDS.map((field, index) => [field, this.#holder(index)?.values[index] ?? null]))
    const { started_at: reportedStart, ...merged } = fields as Pick<TaskEvent, Field>
    const { first, last } = this.#ends()
    const started_at = reportedStart ?? first.ts
    const finished_at = this.#reports.find(isFinal)?.ts ?? null
    return {
      device_key,
      ...deviceOfKey(device_key),
      task_id,
      ...merged,
      finished: finished_at !== null,
      needs_reconcile: finished_at === null && interrupted > last.arrival,
      started_at,
      finished_at,
      duration_ms: finished_at !== null && finished_at >= started_at ? finished_at - started_at : null,
      updated_at: arrivalTime(last.arrival),
    }
  }

  #holder(field: number): Report | undefined {
    return this.#reports.find(({ values }) => values[field] !== null)
  }

  /** The earliest by `ts` and the last to arrive. Replays count only when there is nothing else. */
  #ends(): { first: Report; last: Report } {
    const live = this.#reports.filter(({ isLive }) => isLive)
    const counted = live.length > 0 ? live : this.#reports
    return {
      first: counted.reduce((one, other) => (other.ts < one.ts ? other : one)),
      last: counted.reduce((one, other) => (other.arrival > one.arrival ? other : one)),
    }
  }

  #prune(): void {
    const needed = new Set([
      ...this.#reports.slice(0, TOP_REPORTS),
      ...FIELDS.map((_, index) => this.#holder(index)),
      ...Object.values(this.#ends()),
    ])
    const idle = this.#reports.filter((report) => !needed.has(report)).map(({ id }) => `${id}`)
    this.#reports = this.#reports.filter((report) => needed.has(report))
    this.#outranked = [...this.#outranked, ...idle].slice(-MOST_OUTRANKED[this.isFinished ? 'finished' : 'unfinished'])
  }
}
