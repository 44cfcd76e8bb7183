import type { Resolver, Type } from 'avsc'
import { avroType, recordSchema } from '../../proto/records/avro.ts'
import { type ContainerFormat, ContainerReader } from '../../proto/records/container.ts'
import { allColumns, type RowOf, type Table } from '../../proto/records/table.ts'
import { deviceEvents, taskEvents } from '../../proto/records/tables/events.ts'

/** Reads some columns of a table's containers, and steps over the rest without decoding them. */
class ColumnReader<Declared extends Table, Name extends keyof RowOf<Declared> & string> {
  readonly #containers = new ContainerReader()
  readonly #resolvers = new WeakMap<ContainerFormat, Resolver>()
  readonly #type: Type

  constructor(table: Declared, names: readonly Name[]) {
    const wanted = Object.entries(allColumns(table)).filter(([name]) => names.some((one) => one === name))
    this.#type = avroType(recordSchema(table.name, Object.fromEntries(wanted)))
  }

  /** Throws when the container is damaged. */
  rows(container: Buffer): Pick<RowOf<Declared>, Name>[] {
    const format = this.#containers.format(container)
    const resolver = this.#resolvers.get(format) ?? this.#type.createResolver(format.type)
    this.#resolvers.set(format, resolver)
    const found = []
    for (const { rowCount, rows } of format.blocks(container)) {
      for (let index = 0, at = 0; index < rowCount; index++) {
        const { value, offset } = this.#type.decode(rows, at, resolver)
        if (offset < 0) throw new Error('a cut-off Avro row')
        found.push(value)
        at = offset
      }
    }
    return found
  }
}

export const deviceEventReader = new ColumnReader(deviceEvents, ['device_key', 'version', 'kind', 'boot_id'])
export type DeviceEvent = ReturnType<typeof deviceEventReader.rows>[number]

export const taskEventReader = new ColumnReader(taskEvents, [
  'device_key',
  'ts',
  'device_ts',
  'event_id',
  'version',
  'origin',
  'task_id',
  'task_type',
  'status',
  'progress_percent',
  'command_id',
  'error_msg',
  'started_at',
  'seq',
])
export type TaskEvent = ReturnType<typeof taskEventReader.rows>[number]

/** A number that grows with each arrival, and is never 0. */
export function arrivalOf({ version }: Pick<TaskEvent, 'version'>): bigint {
  return -BigInt(version)
}

export function later(one: bigint, other: bigint): bigint {
  return one > other ? one : other
}

/** No robot may make a record that is too large for Kafka, or fill the memory with a few. */
export const MOST_CHARACTERS = 2000

export function clipped(text: string): string {
  return text.length <= MOST_CHARACTERS ? text : text.slice(0, MOST_CHARACTERS).replace(/[\ud800-\udbff]$/, '')
}
