import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type { Admin } from 'kafkajs'
import { expect, vi } from 'vitest'
import { MQTT_HEADER } from '../../proto/raw.ts'
import { groupName, STAGE_INPUTS, type StageGroup } from '../../proto/topics.ts'
import { groupProgress } from '../../runtime/kafka/progress.ts'
import type { Fleetstream } from '../support/cli.ts'
import type { Pipeline } from '../support/pipeline.ts'

const POLL = { timeout: 90_000, interval: 250 }

/** A group's committed offsets, and the records that still await it, summed over its partitions. */
export async function progressOf(pipeline: Pipeline, group: StageGroup) {
  const topics = STAGE_INPUTS[group].map((kind) => pipeline.topic(kind))
  const partitions = await groupProgress(pipeline.kafka, groupName(pipeline.prefix, group), topics, pipeline.patience)
  const committed = partitions.reduce((sum, partition) => sum + partition.committed, 0)
  return { committed, lag: partitions.reduce((sum, { end }) => sum + end, 0) - committed }
}

/** How many raw records the broker marked as sent before. */
export async function redeliveries(pipeline: Pipeline) {
  return (await pipeline.records('raw')).filter((record) => record.header(MQTT_HEADER)?.includes('dup=1')).length
}

/** Waits until the group has committed more than it has now. */
export async function advances(pipeline: Pipeline, group: StageGroup) {
  const { committed } = await progressOf(pipeline, group)
  await vi.waitFor(async () => expect((await progressOf(pipeline, group)).committed).toBeGreaterThan(committed), POLL)
}

/** Waits until records pile up before the group. */
export async function fallsBehind(pipeline: Pipeline, group: StageGroup, records = 1) {
  await vi.waitFor(async () => expect((await progressOf(pipeline, group)).lag).toBeGreaterThanOrEqual(records), POLL)
}

/** How many partitions a running stage was last given in this group. */
export function partitionsHeld(stage: Fleetstream, group: StageGroup): number {
  return stage.logs(/^assigned/).findLast((line) => line.group.endsWith(`.${group}`))?.partitions ?? 0
}

export function withAdmin<Result>(pipeline: Pipeline, work: (admin: Admin) => Promise<Result>) {
  return pipeline.kafka.use(pipeline.patience, async (session) => work(await session.admin()))
}

export async function groupState(pipeline: Pipeline, group: StageGroup) {
  const { groups } = await withAdmin(pipeline, (admin) => admin.describeGroups([groupName(pipeline.prefix, group)]))
  return groups[0].state
}

/** No stage may have needed a person, or a supervisor, to get through. */
export function expectRunning(stages: Fleetstream[]) {
  for (const stage of stages) expect(stage.running, stage.stderr).toBe(true)
}

/** The stage's resident memory. */
export async function memoryBytes(stage: Fleetstream) {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', `${stage.child.pid}`])
  return Number(stdout) * 1024
}
