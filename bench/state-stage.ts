import { hash } from 'node:crypto'
import type { LoggedRun } from '../compose/launcher/logged-run.ts'
import { groupName, type StageGroup, type TopicKind, topicName } from '../proto/topics.ts'
import { partitionFor } from '../runtime/kafka/partitioner.ts'
import { deliver, Outbox } from '../runtime/kafka/producer.ts'
import { groupProgress } from '../runtime/kafka/progress.ts'
import { describeTopic } from '../runtime/kafka/topics.ts'
import { pause } from '../runtime/shutdown.ts'
import { command, migrate, settingsFor } from './fleetstream.ts'
import { figure } from './report.ts'
import { type Measurement, STATUSES, type StateFleet } from './state-fleet.ts'
import { cpuSeconds, megabytes } from './usage.ts'

const HEARTBEATS = 400_000
const IDLE_MS = 10_000

async function caughtUp({ rig, name }: StateFleet, stage: StageGroup, kind: TopicKind): Promise<void> {
  for (;;) {
    const progress = await groupProgress(rig.kafka, groupName(name, stage), [topicName(name, kind)], rig.patience)
    if (progress.every(({ committed, end }) => committed >= end)) return
    await pause(100, rig.patience.signal)
  }
}

/** Puts messages into the raw topic, and waits until the state stage has taken them. */
async function feed(
  fleet: StateFleet,
  channel: string,
  count: number,
  message: (index: number) => object,
): Promise<void> {
  const { rig, name, robots } = fleet
  const outbox = new Outbox(await describeTopic(rig.kafka, topicName(name, 'raw'), rig.patience))
  for (let index = 0; index < count; index++) {
    const key = Buffer.from(`sys/eu/acme/robot-${index % robots}/${channel}`)
    outbox.append(
      partitionFor(key, outbox.topic.partitions),
      Date.now(),
      key,
      Buffer.from(JSON.stringify(message(index))),
    )
  }
  await deliver(rig.kafka, [outbox], rig.patience)
  await caughtUp(fleet, 'decode', 'raw')
  await caughtUp(fleet, 'state', 'events')
}

/** Starts the stage, and gives the time until it has restored its state. */
async function startState(fleet: StateFleet): Promise<{ run: LoggedRun; pid: number; line: string; seconds: number }> {
  const began = performance.now()
  const run = fleet.rig.start('state', command(['process', '--only', 'state'], settingsFor(fleet)))
  while (run.running) {
    const line = (await run.output()).split('\n').find((one) => one.includes('restored task state'))
    if (line) return { run, pid: run.child.pid ?? 0, line, seconds: (performance.now() - began) / 1000 }
    await pause(20, fleet.rig.patience.signal)
  }
  throw await run.failure('The state stage ended')
}

async function stop(run: LoggedRun): Promise<void> {
  run.child.kill()
  await run.ended
}

/** Each report is a record of its own and nothing is compacted yet, which is the most that a restore has to read. */
export async function measureStage(fleet: StateFleet): Promise<Measurement[]> {
  const { rig, robots, tasks } = fleet
  await migrate(fleet)
  const decode = rig.start('decode', command(['process', '--only', 'decode'], settingsFor(fleet)))
  const first = await startState(fleet)
  const microsEach = async (count: number, work: () => Promise<unknown>): Promise<number> => {
    const before = cpuSeconds(first.pid)
    await work()
    return ((cpuSeconds(first.pid) - before) * 1e6) / count
  }

  const perReport = await microsEach(tasks * STATUSES.length, async () => {
    for (const [step, status] of STATUSES.entries()) {
      const shared = { status, task_type: 'navigation', progress_percent: 25 * step, timestamp: Date.now() }
      const ids = (task: number): object => ({ task_id: hash('md5', `${task}`), command_id: hash('md5', `c${task}`) })
      await feed(fleet, 'task/uplink', tasks, (task) => ({ ...ids(task), ...shared }))
    }
  })
  const perHeartbeat = await microsEach(HEARTBEATS, () =>
    feed(fleet, 'uplink', HEARTBEATS, (seq) => ({
      msg_type: 'heartbeat',
      boot_id: hash('md5', `${seq % robots}`),
      seq,
    })),
  )
  await stop(decode)
  const idleMicros = await microsEach(IDLE_MS, () => pause(IDLE_MS, rig.patience.signal))
  await stop(first.run)

  const second = await startState(fleet)
  const restored: { tasks: number; after_ms: number } = JSON.parse(second.line)
  const restoreCpu = cpuSeconds(second.pid)
  const memory = megabytes(second.pid, 'peak')
  await stop(second.run)
  return [
    [`Restore of ${figure(restored.tasks)} tasks`, `${figure(restored.after_ms / 1000)} s`],
    ['The same from the start of the process', `${figure(second.seconds)} s, ${figure(restoreCpu)} s of CPU`],
    ['Peak memory of that process', `${figure(memory)} MB`],
    ['CPU for a task report', `${figure(perReport)} µs`],
    ['CPU for a heartbeat', `${figure(perHeartbeat)} µs`],
    ['CPU when idle', `${figure(idleMicros / 10)}% of a core`],
  ]
}
