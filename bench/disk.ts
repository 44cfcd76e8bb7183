import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Lane } from './contender.ts'
import { sum } from './statistics.ts'

async function kafkaBytes({ rig, name }: Lane, isRaw: boolean): Promise<number> {
  const dir = join(rig.dir, 'kafka/broker-1/data')
  const segments = (await readdir(dir)).filter((one) => one.startsWith(name) && one.includes('.raw-') === isRaw)
  const files = await Promise.all(
    segments.map(async (one) => (await readdir(join(dir, one))).map((file) => join(dir, one, file))),
  )
  const logs = files.flat().filter((file) => file.endsWith('.log'))
  return sum(await Promise.all(logs.map(async (file) => (await stat(file)).size)))
}

/** What one message takes on disk, in each place. ClickHouse's parts are as the run left them, mostly unmerged. */
export async function bytesPerMessage(lane: Lane, messages: number): Promise<Record<string, number>> {
  const [stored = 0] = await lane.rig.numbers(
    `SELECT sum(total_bytes) FROM system.tables WHERE database = '${lane.name}'`,
  )
  return {
    [BYTES.raw]: (await kafkaBytes(lane, true)) / messages,
    [BYTES.derived]: (await kafkaBytes(lane, false)) / messages,
    [BYTES.clickhouse]: stored / messages,
  }
}

export const BYTES = { raw: 'Bytes in raw', derived: 'In other topics', clickhouse: 'In ClickHouse' }
