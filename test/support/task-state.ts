import { expect } from 'vitest'
import type { Pipeline } from './pipeline.ts'

const byKey = (a, b) => (`${a.device_key}/${a.task_id}` < `${b.device_key}/${b.task_id}` ? -1 : 1)

/** The last record of each key of the task state topic, without `merge` and without those that are tombstoned. */
export async function topicTasks(pipeline: Pipeline) {
  const last = new Map((await pipeline.records('task-state')).map(({ key, value }) => [key, value]))
  const tasks = [...last.values()].flatMap((value) => (value ? [JSON.parse(value.toString())] : []))
  return tasks.map(({ merge: _, ...task }) => task).sort(byKey)
}

/** The view `tasks`, with its times written as in the topic. */
export async function viewTasks(pipeline: Pipeline) {
  const settings = { date_time_output_format: 'iso' } as const
  return (await pipeline.database.rows('SELECT * FROM tasks', pipeline.patience, { settings })).sort(byKey)
}

/** It polls, because Kafka shows a transaction only a moment after it has confirmed it. */
export async function expectSameTasks(pipeline: Pipeline) {
  await expect.poll(() => topicTasks(pipeline)).toEqual(await viewTasks(pipeline))
}

/** Waits until all that the broker has confirmed is in ClickHouse and in the state topics. */
export async function stateSettled(pipeline: Pipeline) {
  await pipeline.settled()
  await pipeline.caughtUp('state', ['events'])
}
