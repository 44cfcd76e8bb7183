import { type JsonDocument, parseJsonObject } from '../../proto/json.ts'
import { taskEvents } from '../../proto/records/tables/events.ts'
import { type Identity, type Row, row } from '../decoder.ts'
import { strictJson } from '../key-values.ts'
import { jsonTime, plausibleTime, storableTime } from '../time.ts'

export const MISSION_KEY = 'mission_tracking'

/** The Python SDK's five states, and other spellings of the endings. */
const STATUS_BY_STATE = new Map([
  ['starting', 'pending'],
  ['executing', 'running'],
  ['completed', 'completed'],
  ['aborted', 'failed'],
  ['canceled', 'cancelled'],
  ['done', 'completed'],
  ['failed', 'failed'],
  ['cancelled', 'cancelled'],
])
const ENDINGS = new Set<string | null>(['completed', 'failed', 'cancelled'])

/** An integrator may use any word for `state`, or none. */
function statusOf(report: JsonDocument, hasEndTime: boolean): string | null {
  const state = report.string('state') || null
  const known = STATUS_BY_STATE.get(state?.toLowerCase() ?? '')
  if (known) return known
  if (report.value.inProgress === true) return 'running'
  if (!hasEndTime) return state
  return report.string('status')?.toLowerCase() === 'error' ? 'failed' : (state ?? 'completed')
}

/** The SDK reports a negative fraction for a mission that is cancelled before its first step. */
function percentOf(fraction: unknown): number | null {
  if (typeof fraction !== 'number' || fraction > 1) return null
  return Math.round(Math.max(fraction, 0) * 1e8) / 1e6
}

function stepsOf(report: JsonDocument): string | null {
  const members = ['currentTaskId', 'tasks'].flatMap((name) => {
    const source = report.source(name)
    return source === undefined ? [] : [`"${name}":${source}`]
  })
  return members.length > 0 ? `{${members.join(',')}}` : null
}

function startOf(report: JsonDocument): number | null {
  const time = jsonTime(report.value.startTs)
  return storableTime(plausibleTime(time, Date.UTC(2100, 0)))
}

/**
 * Undefined for a value that is no mission report. The row shares the identity of its pair. Without a time on the
 * pair that is the receipt, never `startTs`: a mission that pauses and resumes repeats a report, and the repeat counts.
 */
export function missionRow(value: string, pairTime: number, identity: Identity): Row | undefined {
  const report = parseJsonObject(Buffer.from(strictJson(value)))
  if (report.kind === 'reject') return undefined
  const task_id = report.string('missionId')
  if (!task_id) return undefined
  const endTime = jsonTime(report.value.endTs)
  const status = statusOf(report, Boolean(endTime))
  const hasEnded = ENDINGS.has(status)
  const values = {
    task_id,
    task_type: report.string('label') || null,
    status,
    progress_percent: percentOf(report.value.completedPercent),
    command_id: null,
    error_msg: null,
    progress_detail: stepsOf(report),
    result: hasEnded ? report.string('data') : null,
    started_at: startOf(report),
    seq: null,
    payload: report.text,
  }
  return row(taskEvents, values, (hasEnded && endTime) || pairTime, identity)
}
