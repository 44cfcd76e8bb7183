import type { Fleet } from './fleet.ts'
import { type LedgerView, type TaskStatus, VIEW_DETAILS } from './ledger.ts'

export interface Summary {
  robots: number
  /** Simulated time. */
  from: string
  to: string
  /** Real time. */
  seconds: number
  messages: number
  bytes: number
  repeated: number
  reordered: number
  corrupted: number
  /** What each view gains when nothing is lost and no link breaks. */
  rows: Record<string, number>
  /** By the last status that each reported. */
  tasks: Partial<Record<TaskStatus, number>>
  boots: number
  metres_driven: number
  seconds_offline: number
}

/** The totals of a run that took that many real seconds. */
export function summarise({ ledger, start, now }: Fleet, seconds: number): Summary {
  const { devices, messages, bytes, faults } = ledger
  const views = Object.keys(VIEW_DETAILS) as LedgerView[]
  const tasks: Summary['tasks'] = {}
  for (const device of devices) {
    for (const { status } of device.tasks.values()) tasks[status] = (tasks[status] ?? 0) + 1
  }
  return {
    robots: devices.length,
    from: new Date(start).toISOString(),
    to: new Date(now).toISOString(),
    seconds: Math.round(seconds * 1000) / 1000,
    messages,
    bytes,
    repeated: faults.repeat,
    reordered: faults.reorder,
    corrupted: faults.corrupt,
    rows: { ...Object.fromEntries(views.map((view) => [view, ledger.rows(view)])), dead_letters: faults.corrupt },
    tasks,
    boots: ledger.total(({ boots }) => boots),
    metres_driven: Math.round(ledger.total(({ metresDriven }) => metresDriven)),
    seconds_offline: ledger.total(({ secondsOffline }) => secondsOffline),
  }
}

const figure = (value: number): string => Math.round(value).toLocaleString('en')

export function describeSummary(summary: Summary): string {
  const { robots, messages, seconds, repeated, reordered, corrupted } = summary
  const tasks = Object.entries(summary.tasks).map(([status, count]) => `${figure(count)} ${status}`)
  const rows = Object.entries(summary.rows).filter(([, count]) => count > 0)
  return [
    `Sent       ${figure(messages)} messages in ${seconds.toFixed(1)} s, ${figure(messages / seconds)} a second`,
    `Simulated  ${summary.from} to ${summary.to}`,
    `Faults     ${figure(repeated)} repeated, ${figure(reordered)} reordered, ${figure(corrupted)} corrupted`,
    `Robots     ${figure(robots)}, with ${figure(summary.boots)} boots and ${figure(summary.metres_driven)} m driven`,
    `Tasks      ${tasks.join(', ') || 'none'}`,
    'Rows that the views should gain:',
    ...rows.map(([view, count]) => `  ${view.padEnd(16)}${figure(count).padStart(12)}`),
  ].join('\n')
}
