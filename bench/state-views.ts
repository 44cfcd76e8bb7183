import { migrate } from './fleetstream.ts'
import { figure } from './report.ts'
import { type Measurement, STATUSES, type StateFleet } from './state-fleet.ts'
import { median } from './statistics.ts'

const DAY_MS = 86_400_000
const HISTORY_MS = 30 * DAY_MS
const HEARTBEAT_MS = 30_000
const BOOTS = 10
/** In the second part, one task in this many has lost its ending. */
const ABANDONED = 199
const ENDING = "multiIf(task % 31 = 0, 'failed', task % 47 = 0, 'cancelled', 'completed')"
const OPEN = "status NOT IN ('completed', 'failed', 'cancelled')"
const RUNS = 7

const taskId = (task: string): string => `lower(hex(MD5(toString(${task}))))`

/** Rows as the sink stores them. `values` must give `robot` and `at`, the arrival in milliseconds. */
export function insert(table: string, count: number, values: string, columns: Record<string, string>): string {
  const all = {
    device_key: "concat('orsus/eu/acme/', device_id)",
    ...{ protocol: "'orsus'", region: "'eu'", tenant_id: "'acme'", device_id: "concat('robot-', toString(robot))" },
    ...{ ts: "fromUnixTimestamp64Milli(at, 'UTC')", device_ts: 'ts', received_at: 'ts' },
    ...{ event_id: `toInt64(cityHash64(number, ${count}))`, version: '-bitShiftLeft(at, 20)', origin: "'robot'" },
    ...columns,
  }
  const selected = Object.entries(all).map(([name, sql]) => `${sql} AS ${name}`)
  return `INSERT INTO ${table} (${Object.keys(all)}) WITH ${values} SELECT ${selected} FROM numbers(${count})`
}

function history({ name, robots, tasks }: StateFleet): string[] {
  const now = Date.now()
  const start = now - HISTORY_MS
  const taskTime = `toInt64(${start} + task * ${HISTORY_MS / tasks})`
  const boot = (index: string): string => taskId(`robot * ${BOOTS} + ${index}`)
  const reports = insert(
    `${name}.stored_task_events`,
    tasks * STATUSES.length,
    `intDiv(number, ${STATUSES.length}) AS task, number % ${STATUSES.length} AS step, task % ${robots} AS robot,
     toInt64(${taskTime} + step * 20000) AS at`,
    {
      ...{ key_ts: 'ts', task_id: taskId('task'), task_type: "'navigation'", command_id: taskId('-task') },
      status: `['${STATUSES.slice(0, -1).join("', '")}', ${ENDING}][step + 1]`,
      progress_percent: `step * 100 / ${STATUSES.length - 1}`,
    },
  )
  return [
    // Each robot is at work on its last task.
    `${reports} WHERE step < ${STATUSES.length - 1} OR task < ${tasks - robots}`,
    insert(
      `${name}.stored_command_events`,
      tasks * 3,
      `intDiv(number, 3) AS task, number % 3 AS step, task % ${robots} AS robot, toInt64(${taskTime} + step) AS at`,
      {
        ...{ command_id: taskId('-task'), command_type: "'nav.mission.start'" },
        ...{
          status: "['sent', 'accepted', 'succeeded'][step + 1]",
          robot_task_id: `if(step = 2, ${taskId('task')}, '')`,
        },
      },
    ),
    insert(
      `${name}.stored_device_events`,
      robots * BOOTS,
      `number % ${robots} AS robot, intDiv(number, ${robots}) AS boot, toInt64(${start} + boot * ${HISTORY_MS / BOOTS}) AS at`,
      { kind: "'register'", boot_id: boot('boot'), seq: '1', sw_version: "'2.1.0'", model: "'M1'", ip: "'192.0.2.7'" },
    ),
    insert(
      `${name}.stored_device_events`,
      robots * (DAY_MS / HEARTBEAT_MS),
      `number % ${robots} AS robot, intDiv(number, ${robots}) AS beat, toInt64(${now - DAY_MS} + beat * ${HEARTBEAT_MS}) AS at`,
      { kind: "'heartbeat'", boot_id: boot(`${BOOTS - 1}`), seq: 'beat + 2', health: "'ok'" },
    ),
  ]
}

function queries({ name, tasks }: StateFleet): Record<string, string> {
  const [task, command] = [`${tasks >> 1}`, `-toUInt64(${tasks >> 1})`].map(taskId)
  const from = (view: string, where = 'true'): string => `SELECT * FROM ${name}.${view} WHERE ${where}`
  return {
    'All devices': from('devices'),
    'One device': from('devices', "device_id = 'robot-0'"),
    'Open tasks': from('tasks', OPEN),
    'One task by id': from('tasks', `task_id = ${task}`),
    "One robot's tasks": from('tasks', "device_id = 'robot-0'"),
    'All tasks, counted by status': `SELECT status, count() FROM ${name}.tasks GROUP BY status`,
    "One robot's commands": from('commands', "device_id = 'robot-0'"),
    'One command by id': from('commands', `command_id = ${command}`),
  }
}

export async function time({ rig }: Pick<StateFleet, 'rig'>, about: string, sql: string): Promise<Measurement> {
  const times: number[] = []
  let rows = 0
  // A slow query needs no more than three runs.
  while (times.length < (median(times) > 1000 ? 3 : RUNS)) {
    const began = performance.now()
    rows = (await rig.database.rows(sql, rig.patience, { settings: { use_query_condition_cache: 0 } })).length
    times.push(performance.now() - began)
  }
  return [about, `${figure(median(times))} ms, ${rows.toLocaleString('en-US')} rows`]
}

/** A month of tasks and a day of heartbeats, written straight to storage. Each time includes reading the answer. */
export async function measureViews(fleet: StateFleet): Promise<Measurement[]> {
  const { rig, name } = fleet
  await migrate(fleet)
  for (const statement of history(fleet)) await rig.execute(statement)
  const merges = `SELECT count() FROM system.merges WHERE database = '${name}'`
  while ((await rig.numbers(merges))[0] !== 0) await rig.execute('SELECT sleep(0.5)')

  const measurements: Measurement[] = []
  for (const [about, sql] of Object.entries(queries(fleet))) measurements.push(await time(fleet, about, sql))
  await rig.execute(`DELETE FROM ${name}.stored_task_events WHERE NOT ${OPEN} AND task_hash % ${ABANDONED} = 0`)
  const scattered = 'Open tasks, with abandoned ones all through the month'
  return [...measurements, await time(fleet, scattered, `SELECT * FROM ${name}.tasks WHERE ${OPEN}`)]
}
