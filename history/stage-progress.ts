import { ContainerReader } from '../proto/records/container.ts'
import type { Stamp } from '../proto/records/table.ts'
import { groupName, STAGE_INPUTS, type StageGroup, topicName } from '../proto/topics.ts'
import { Failure } from '../runtime/errors.ts'
import { groupMembers } from '../runtime/kafka/lag.ts'
import { partitionKey } from '../runtime/kafka/leaders.ts'
import { type GroupProgress, groupProgress } from '../runtime/kafka/progress.ts'
import { PartitionReader } from '../runtime/kafka/reader.ts'
import { log } from '../runtime/log.ts'
import { pause } from '../runtime/shutdown.ts'
import { syncReplicas } from '../sinks/schema/replicas.ts'
import { ACTIVITY, storageName } from '../sinks/schema/storage.ts'
import type { Context } from './context.ts'
import { keptTables } from './storage.ts'

const COMMANDS: Record<StageGroup, string> = { decode: 'process', state: 'process', sink: 'sink' }

const POLL_MS = 100
/** A stage that is being restarted is back within this. */
const ABSENCE_MS = 15_000
/** One that has just been started joins its group within so many looks. */
const QUIET_POLLS = 20
const STALL_MS = 10_000

/** The offsets that a stage should reach. */
type Goal = readonly { readonly topic: string; readonly partition: number; readonly end: number }[]

export function progressOf({ link, prefix, patience }: Context, stage: StageGroup): Promise<GroupProgress[]> {
  const topics = STAGE_INPUTS[stage].map((kind) => topicName(prefix, kind))
  return groupProgress(link, groupName(prefix, stage), topics, patience)
}

export async function isRunning({ link, prefix, patience }: Context, stage: StageGroup): Promise<boolean> {
  return (await groupMembers(link, groupName(prefix, stage), patience)).length > 0
}

async function distanceTo(context: Context, stage: StageGroup, goal: Goal): Promise<number> {
  const reached = new Map(
    (await progressOf(context, stage)).map((one) => [partitionKey(one), Math.max(one.committed, one.start)]),
  )
  return goal.reduce((sum, one) => sum + Math.max(one.end - (reached.get(partitionKey(one)) ?? 0), 0), 0)
}

/** Waits a little for a stage that is not there, and then fails. */
export async function requireStage(context: Context, stage: StageGroup): Promise<void> {
  const absence = `No ${stage} stage is running for the topics ${context.prefix}.*`
  const since = Date.now()
  for (let polls = 0; !(await isRunning(context, stage)); polls++) {
    if (polls === QUIET_POLLS) log.warn(`${absence}; waiting ${ABSENCE_MS / 1000} s for one`)
    if (Date.now() - since > ABSENCE_MS) {
      throw new Failure(`${absence}. Start \`fleetstream ${COMMANDS[stage]}\`, then run this command again.`)
    }
    await pause(POLL_MS, context.patience.signal)
  }
}

/** Returns once the stage has committed `goal`, or else all that its topics hold now. */
export async function awaitStage(context: Context, stage: StageGroup, goal?: Goal): Promise<void> {
  const ends = goal ?? (await progressOf(context, stage))
  const total = await distanceTo(context, stage, ends)
  let movedAt = Date.now()
  for (let left = total; left > 0;) {
    context.progress(`Waiting for ${stage}`, total - left, total)
    await requireStage(context, stage)
    await pause(POLL_MS, context.patience.signal)
    const before = left
    left = await distanceTo(context, stage, ends)
    if (left < before) movedAt = Date.now()
    if (Date.now() - movedAt < STALL_MS) continue
    log.warn({ records_left: left }, `the ${stage} stage is running but makes no progress; its log should say why`)
    movedAt = Date.now()
  }
}

/** Returns once ClickHouse holds every row that is in Kafka now, or its dead letter. */
export async function awaitLanding(context: Context): Promise<void> {
  await awaitStage(context, 'sink')
  // The sink answers a refused row with a dead letter, which it must then store too.
  const letters = topicName(context.prefix, 'dead-letters')
  await awaitStage(
    context,
    'sink',
    (await progressOf(context, 'sink')).filter(({ topic }) => topic === letters),
  )
  await syncReplicas(context.database, [ACTIVITY, ...keptTables.map(({ name }) => storageName(name))], context.patience)
}

/** Lowers each raw partition's offset to the first of which a row stands in these unread ranges. */
async function lowerToUnstored(
  context: Context,
  unread: readonly GroupProgress[],
  offsets: Map<number, number>,
): Promise<void> {
  const containers = new ContainerReader()
  const ranges = unread.map((one) => ({ ...one, offset: Math.max(one.committed, one.start) }))
  for await (const fetched of new PartitionReader(context.link, ranges, 0).batches(context.patience)) {
    context.progress('Reading what the sink has yet to store')
    for (const { value } of fetched.flatMap(({ records }) => [...records])) {
      try {
        for (const { raw_partition, raw_offset } of containers.rows<Stamp>(value ?? Buffer.alloc(0))) {
          if (raw_offset < (offsets.get(raw_partition) ?? -1)) offsets.set(raw_partition, Number(raw_offset))
        }
      } catch {
        // Another program's record holds no row of ours. The sink makes a dead letter of it.
      }
    }
  }
}

export async function decodedOffsets(context: Context): Promise<Map<number, number>> {
  return new Map((await progressOf(context, 'decode')).map(({ partition, committed }) => [partition, committed]))
}

/** Per raw partition, the offset below which every record has been through decode and the sink. */
export async function processedOffsets(context: Context): Promise<Map<number, number>> {
  const offsets = await decodedOffsets(context)
  const goal = await progressOf(context, 'sink')
  // A sink at work is a moment behind. One that is stuck or far behind is not waited for.
  const deadline = Date.now() + ((await isRunning(context, 'sink')) ? STALL_MS : 0)
  while (Date.now() < deadline && (await distanceTo(context, 'sink', goal)) > 0)
    await pause(POLL_MS, context.patience.signal)

  const ends = new Map(goal.map((one) => [partitionKey(one), one.end]))
  const unread = (await progressOf(context, 'sink')).map((one) => ({ ...one, end: ends.get(partitionKey(one)) ?? 0 }))
  await lowerToUnstored(context, unread, offsets)
  const letters = topicName(context.prefix, 'dead-letters')
  await lowerToUnstored(
    context,
    (await progressOf(context, 'sink')).filter(({ topic }) => topic === letters),
    offsets,
  )
  return offsets
}
