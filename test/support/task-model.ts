// Random histories of one robot, and a plain model of its tasks that takes the messages in order of arrival.
import * as fc from 'fast-check'
import type { orsusRobot } from './orsus-robot.ts'

export type Report = { task: string; time: number; status?: string; fields: Record<string, string | number> }
export type Presence = { kind: 'register' | 'heartbeat' | 'will'; boot: string; seq: number }
export type Happening = Report | Presence

const FINAL = ['completed', 'failed', 'cancelled']
const FIELDS = ['task_type', 'status', 'progress_percent', 'command_id', 'error_msg']

const report = fc.record({
  task: fc.constantFrom('t1', 't2', 'a/b'),
  status: fc.constantFrom(undefined, 'pending', 'running', 'running', 'running', 'stopping', 'paused', ...FINAL),
  fields: fc.record(
    {
      task_type: fc.constantFrom('navigation', 'mapping'),
      progress_percent: fc.integer({ min: 0, max: 100 }),
      command_id: fc.constantFrom('c1', 'c2'),
      error_msg: fc.constantFrom('blocked', 'ü "quoted"'),
    },
    { requiredKeys: [] },
  ),
})
const presence = fc.record({
  kind: fc.constantFrom('register', 'heartbeat', 'will'),
  boot: fc.constantFrom('a', 'b', 'c'),
  seq: fc.integer({ min: 1, max: 3 }),
})

/** Each history is shuffled, and some of its messages come again. Reports have times from `start` on, all distinct. */
export function histories(start: number, maxLength = 14): fc.Arbitrary<Happening[]> {
  return fc
    .array(fc.oneof({ arbitrary: report, weight: 2 }, { arbitrary: presence, weight: 1 }), { minLength: 2, maxLength })
    .map((all) => all.map((one, index) => ('task' in one ? { ...one, time: start + 1000 * index } : one)))
    .chain((all) => fc.subarray(all).map((repeated) => [...all, ...repeated]))
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }))
}

export function messagesOf(bot: ReturnType<typeof orsusRobot>, arrivals: Happening[]) {
  return arrivals.map((one) =>
    'task' in one ? bot.task(one.task, one.status, one.time, one.fields) : bot[one.kind](one.boot, one.seq),
  )
}

export function modelTasks(arrivals: Happening[]) {
  const reports = new Map<string, Set<Report>>()
  const doubted = new Set<string>()
  const [seenBoots, namedBoots] = [[] as string[], new Set<string>()]
  for (const one of arrivals) {
    if ('task' in one) {
      if (reports.get(one.task)?.has(one)) continue
      reports.set(one.task, (reports.get(one.task) ?? new Set()).add(one))
      doubted.delete(one.task)
      continue
    }
    namedBoots.add(one.boot)
    const isNewBoot = one.kind !== 'will' && !seenBoots.includes(one.boot)
    if (isNewBoot) seenBoots.push(one.boot)
    const wentOffline = one.kind === 'will' && (seenBoots.at(-1) ?? one.boot) === one.boot
    if (wentOffline || (isNewBoot && namedBoots.size > 1)) for (const task of reports.keys()) doubted.add(task)
  }

  return [...reports.keys()].sort().map((task_id) => {
    const inTime = [...(reports.get(task_id) ?? [])].sort((a, b) => a.time - b.time)
    const endings = inTime.filter(({ status }) => FINAL.includes(status))
    const task = Object.fromEntries(FIELDS.map((field) => [field, null]))
    for (const { status, fields } of [...inTime, ...endings]) Object.assign(task, fields, status && { status })
    const [started_at, finished_at] = [inTime[0].time, endings.at(-1)?.time ?? null]
    return {
      task_id,
      ...task,
      finished: endings.length > 0,
      needs_reconcile: endings.length === 0 && doubted.has(task_id),
      started_at: new Date(started_at).toISOString(),
      finished_at: finished_at && new Date(finished_at).toISOString(),
      duration_ms: finished_at && finished_at - started_at,
    }
  })
}
