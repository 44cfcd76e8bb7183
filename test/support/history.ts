import { historySettings } from '../../history/context.ts'
import type { Decoded, Protocol, Row } from '../../processors/decoder.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { MQTT_HEADER } from '../../proto/raw.ts'
import { partitionFor } from '../../runtime/kafka/partitioner.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { describeTopic } from '../../runtime/kafka/topics.ts'
import { readSettings } from '../../runtime/settings.ts'
import type { Pipeline } from './pipeline.ts'

/** A raw record as a bridge would write it. Written twice, it is a retry. */
export interface Arrival {
  topic: string
  payload: string | Buffer | object
  at: number
  receipt: number
  retain?: boolean
}

let receipts = 0

export function arrival(message: Pick<Arrival, 'topic' | 'payload' | 'retain'>, at = Date.now()): Arrival {
  return { ...message, at, receipt: ++receipts }
}

/** Writes to the raw topic with no bridge, so that a test can choose times and receipts. */
export async function writeRaw(pipeline: Pipeline, ...arrivals: (Arrival | Arrival[])[]) {
  const outbox = new Outbox(await describeTopic(pipeline.kafka, pipeline.topic('raw'), pipeline.patience))
  for (const { topic, payload, at, receipt, retain = false } of arrivals.flat()) {
    const key = Buffer.from(topic)
    const value = Buffer.from(
      typeof payload === 'string' || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload),
    )
    const header = Buffer.from(`qos=1;retain=${Number(retain)};dup=0;receipt=test-${receipt}`)
    outbox.append(partitionFor(key, outbox.topic.partitions), at, key, value, [{ key: MQTT_HEADER, value: header }])
  }
  await deliver(pipeline.kafka, [outbox], pipeline.patience)
}

/** The built-in decoders, with each row passed through `change`. */
export function changedDecoders(
  change: (row: Row & { values: Record<string, unknown> }) => Row[] | Decoded,
): Protocol[] {
  return builtInProtocols.map((protocol) => ({
    ...protocol,
    decoderFor(address, topic) {
      const decoder = protocol.decoderFor(address, topic)
      if (!decoder) return undefined
      return (...input) => {
        const decoded = decoder(...input)
        if (decoded.kind !== 'rows') return decoded
        const changed = decoded.rows.map(change)
        return changed.find((one) => !Array.isArray(one)) ?? { kind: 'rows', rows: changed.flat() }
      }
    },
  }))
}

/** The first two arguments of `audit`, `replay` and `redrive`. */
export function jobOn(pipeline: Pipeline, protocols = builtInProtocols) {
  return [readSettings(historySettings, pipeline.env), { protocols, signal: pipeline.patience.signal }] as const
}

export async function cliJson(pipeline: Pipeline, ...args: string[]) {
  const { code, stdout, stderr } = await pipeline.cli([...args, '--json'])
  if (code !== 0) throw new Error(`exit ${code}: ${stdout}${stderr}`)
  return JSON.parse(stdout)
}
