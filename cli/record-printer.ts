import { headerField, isRetainedReplay, MQTT_HEADER } from '../proto/raw.ts'
import { ContainerReader } from '../proto/records/container.ts'
import { tables } from '../proto/records/index.ts'
import { toJson, withReadableTimes } from '../proto/records/json.ts'
import { allColumns } from '../proto/records/table.ts'
import { messageOf } from '../runtime/errors.ts'
import type { KafkaRecord } from '../runtime/kafka/batch-reader.ts'
import type { Fetched } from '../runtime/kafka/reader.ts'

const columnsByTable = new Map(tables.map((table) => [table.name, allColumns(table)]))

function rawLine(record: KafkaRecord, partition: number): object {
  const header = record.header(MQTT_HEADER) ?? ''
  return {
    topic: record.key,
    received_at: new Date(record.timestamp).toISOString(),
    qos: header === '' ? null : Number(header['qos='.length]),
    retain: isRetainedReplay(header),
    receipt: headerField(header, 'receipt'),
    partition,
    offset: record.offset,
    headers: Object.fromEntries(record.headers()),
    payload: record.value,
  }
}

/** Turns the records of one of our topics into JSON lines. */
export class RecordPrinter {
  readonly #holds: 'raw' | 'rows' | 'json'
  readonly #containers = new ContainerReader()

  constructor(holds: 'raw' | 'rows' | 'json') {
    this.#holds = holds
  }

  lines({ partition, records }: Fetched): string[] {
    return [...records].flatMap((record) => {
      try {
        return this.#objects(record, partition).map(toJson)
      } catch (error) {
        return toJson({ key: record.key, partition, offset: record.offset, unreadable: messageOf(error) })
      }
    })
  }

  #objects(record: KafkaRecord, partition: number): object[] {
    if (this.#holds === 'raw') return [rawLine(record, partition)]
    const { key, value } = record
    if (value === null) return [{ key, tombstone: true }]
    if (this.#holds === 'json') return [{ key, ...JSON.parse(value.toString()) }]
    const columns = columnsByTable.get(key ?? '') ?? {}
    return [...this.#containers.rows(value)].map((row) => ({ table: key, ...withReadableTimes(row, columns) }))
  }
}
