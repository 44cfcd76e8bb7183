import { deviceEvents, taskEvents } from '../../proto/records/tables/events.ts'
import { groupName, topicName } from '../../proto/topics.ts'
import { messageOf } from '../../runtime/errors.ts'
import type { KafkaRecord } from '../../runtime/kafka/batch-reader.ts'
import { type Assignment, consume } from '../../runtime/kafka/consumer.ts'
import { type KafkaLink, withKafka } from '../../runtime/kafka/link.ts'
import { partitionFor } from '../../runtime/kafka/partitioner.ts'
import { Outbox } from '../../runtime/kafka/producer.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { PartitionTransactions } from '../../runtime/kafka/transactions.ts'
import { log } from '../../runtime/log.ts'
import { counter } from '../../runtime/metrics.ts'
import { duration } from '../../runtime/parsers.ts'
import { type SettingValues, setting } from '../../runtime/settings.ts'
import { deviceEventReader, taskEventReader } from './events.ts'
import { PartitionState, type StateWriter } from './partition.ts'
import { restore } from './restore.ts'
import { describeStateTopics, type StateShapes } from './topics.ts'

export const stateSettings = {
  ...kafkaSettings,
  TASK_STATE_RETENTION: setting(
    'How long a finished task stays in the task-state topic after its last report. The view `tasks` keeps it.',
    duration,
    '30d',
  ),
}
type StateSettings = SettingValues<typeof stateSettings>

const LINGER_MS = 300
/** Looking for expired tasks visits them all. */
const LONGEST_SWEEP_INTERVAL_MS = 3_600_000

const written = counter('state_records', 'Records that the state stage wrote, by kind.', ['kind'])
const skipped = counter('state_skipped', 'Events that the state stage left out, by reason.', ['reason'])
const restarts = counter('state_restarts', 'Times that the state stage started over after a failed write.')

function applyRecord(state: PartitionState, { key, value, offset }: KafkaRecord): void {
  try {
    if (value === null) return
    if (key === taskEvents.name) for (const event of taskEventReader.rows(value)) state.applyTaskEvent(event)
    else if (key === deviceEvents.name) for (const event of deviceEventReader.rows(value)) state.applyDeviceEvent(event)
  } catch (error) {
    skipped.inc({ reason: 'unreadable' })
    log.warn({ offset, cause: messageOf(error) }, 'the state stage passed over a record that it cannot read')
  }
}

/** The records of one round. */
class StateOutput {
  readonly #outboxes
  readonly #counts = { task: 0, tombstone: 0, device: 0 }

  constructor(shapes: StateShapes) {
    this.#outboxes = {
      'task-state': new Outbox(shapes['task-state']),
      'device-state': new Outbox(shapes['device-state']),
    }
  }

  writerFor(partition: number): StateWriter {
    const now = Date.now()
    return (topic, key, value) => {
      this.#outboxes[topic].append(partition, now, Buffer.from(key), value === null ? null : Buffer.from(value))
      this.#counts[topic === 'device-state' ? 'device' : value === null ? 'tombstone' : 'task']++
    }
  }

  async commit(transactions: PartitionTransactions, { patience }: Assignment): Promise<boolean> {
    const outboxes = Object.values(this.#outboxes).filter(({ size }) => size > 0)
    if (outboxes.length === 0) return true
    if (!(await transactions.commit(outboxes, patience))) return false
    for (const [kind, count] of Object.entries(this.#counts)) written.inc({ kind }, count)
    return true
  }
}

async function restoreAll(
  link: KafkaLink,
  shapes: StateShapes,
  { partitions, patience }: Assignment,
): Promise<Map<number, PartitionState>> {
  const began = Date.now()
  const states = new Map<number, PartitionState>()
  for (const { partition } of partitions) {
    const owns = (key: string): boolean => partitionFor(Buffer.from(key), shapes['task-state'].partitions) === partition
    const state = new PartitionState(owns, (reason) => skipped.inc({ reason }))
    await restore(link, shapes, partition, state, patience)
    states.set(partition, state)
  }
  const tasks = [...states.values()].reduce((sum, state) => sum + state.taskCount, 0)
  log.info({ partitions: states.size, tasks, after_ms: Date.now() - began }, 'restored task state')
  return states
}

/** Fences, restores, then writes. Returns after a failed write, so that all three are done again. */
async function serve(settings: StateSettings, link: KafkaLink, assignment: Assignment): Promise<void> {
  const { TOPIC_PREFIX: prefix, TASK_STATE_RETENTION: retention } = settings
  const { partitions, patience } = assignment
  const shapes = await describeStateTopics(link, prefix, patience)
  const transactions = new PartitionTransactions(link, groupName(prefix, 'state'))
  const numbers = partitions.map(({ partition }) => partition)
  await transactions.takeOver(numbers, patience)
  const states = await restoreAll(link, shapes, assignment)
  let sweepAt = 0

  for await (const fetched of assignment.batches()) {
    const output = new StateOutput(shapes)
    for (const { partition, records } of fetched) {
      const state = states.get(partition)
      if (!state) continue
      for (const record of records) applyRecord(state, record)
      state.drain(output.writerFor(partition))
    }
    // In a backlog every task looks old, although more reports on it may be waiting.
    const now = Date.now()
    if (now >= sweepAt && fetched.every(({ behind }) => behind === 0)) {
      for (const [partition, state] of states) state.expire(now - retention, output.writerFor(partition))
      sweepAt = now + Math.min(retention / 10, LONGEST_SWEEP_INTERVAL_MS)
    }
    if (!(await output.commit(transactions, assignment))) {
      restarts.inc()
      log.warn('task state was not confirmed, or has a new owner; starting over')
      return
    }
    // Applying an event twice changes nothing, so the offsets need not be in the transaction.
    await assignment.commit()
  }
}

export async function runState(settings: StateSettings, signal: AbortSignal): Promise<void> {
  const prefix = settings.TOPIC_PREFIX
  const subscription = { group: groupName(prefix, 'state'), topics: [topicName(prefix, 'events')], lingerMs: LINGER_MS }
  await consume(settings, subscription, signal, (assignment) =>
    withKafka(settings, (link) => serve(settings, link, assignment)),
  )
}
