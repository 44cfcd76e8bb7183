import { DEAD_LETTER_PAYLOAD_BYTES } from '../proto/limits.ts'
import type { RejectReason } from '../proto/reasons.ts'
import { toJson } from '../proto/records/json.ts'
import { encodeAddress, RowWriter } from '../proto/records/row-writer.ts'
import type { AddressValues, Stamp } from '../proto/records/table.ts'
import { deadLetters } from '../proto/records/tables/undecoded.ts'
import { topicName } from '../proto/topics.ts'
import type { KafkaRecord } from '../runtime/kafka/batch-reader.ts'
import type { KafkaLink } from '../runtime/kafka/link.ts'
import { deliver, Outbox } from '../runtime/kafka/producer.ts'
import { describeTopic } from '../runtime/kafka/topics.ts'
import { log } from '../runtime/log.ts'
import { counter } from '../runtime/metrics.ts'
import type { Patience } from '../runtime/outage.ts'
import type { RefusedRow } from './insert.ts'

const setAside = counter('sink_dead_letters', 'Rows and records that the sink set aside.', ['reason'])
for (const reason of ['refused_by_clickhouse', 'invalid_record']) setAside.inc({ reason }, 0)
const MOST_DETAIL_CHARACTERS = 1000

export interface Letter {
  readonly envelope: AddressValues & Stamp
  readonly topic: string
  readonly reason: RejectReason
  readonly detail: string
  readonly payload: Buffer
}

/** It keeps the row's id and raw position, so it is stored once, and a replay finds it. */
export function refusedRowLetter(record: string, { row, cause }: RefusedRow): Letter {
  const envelope = row as AddressValues & Stamp
  const payload = Buffer.from(toJson(row))
  return { envelope, topic: '', reason: 'refused_by_clickhouse', detail: `${record}: ${cause}`, payload }
}

/** For a record that someone else wrote to a topic of ours. It has no raw position. */
export function foreignRecordLetter(topic: string, partition: number, record: KafkaRecord, cause: string): Letter {
  const { offset, timestamp } = record
  const envelope: Letter['envelope'] = {
    ...{ device_key: '', protocol: '', region: '', tenant_id: '', device_id: '', channel: topic },
    ...{ ts: timestamp, device_ts: null, received_at: timestamp, key_ts: timestamp, version: 0, origin: 'cloud' },
    ...{ event_id: (BigInt(partition) << 48n) + BigInt(offset), raw_partition: -1, raw_offset: -1 },
  }
  const detail = `partition ${partition}, offset ${offset}: ${cause}`
  return { envelope, topic, reason: 'invalid_record', detail, payload: record.value ?? Buffer.alloc(0) }
}

/** Returns once the dead-letter topic holds them. */
export async function writeLetters(link: KafkaLink, letters: readonly Letter[], patience: Patience): Promise<void> {
  if (letters.length === 0) return
  const outbox = new Outbox(await describeTopic(link, topicName(link.settings.TOPIC_PREFIX, 'dead-letters'), patience))
  const writer = new RowWriter(deadLetters)
  for (const { envelope, topic, reason, detail, payload } of letters) {
    const values = {
      topic,
      reason,
      detail: detail.slice(0, MOST_DETAIL_CHARACTERS),
      payload: payload.subarray(0, DEAD_LETTER_PAYLOAD_BYTES),
    }
    writer.append(encodeAddress(envelope), envelope, values, Number.POSITIVE_INFINITY)
    outbox.append(0, Date.now(), Buffer.from(deadLetters.name), writer.take())
  }
  await deliver(link, [outbox], patience)
  for (const { reason } of letters) setAside.inc({ reason })
  log.warn({ count: letters.length, reason: letters[0]?.reason }, 'wrote dead letters')
}
