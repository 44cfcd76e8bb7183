/** The Kafka header that holds a raw record's MQTT facts: `qos=1;retain=0;dup=0;receipt=<bridge run>-<counter>`. */
export const MQTT_HEADER = 'mqtt'

/** The order of arrivals within a millisecond uses the receipt's counter modulo this. */
export const ARRIVALS_PER_MILLISECOND = 2 ** 20

/** One record of the raw topic. */
export interface RawMessage {
  readonly topic: string
  readonly payload: Buffer
  /** The text of the `mqtt` header. Empty on a record that no bridge wrote. */
  readonly header: string
  readonly receivedAt: number
  readonly partition: number
  readonly offset: number
}

export interface Delivery {
  readonly qos: number
  readonly retain: boolean
  readonly dup: boolean
}

/** The header up to the receipt's counter. */
export function headerStart({ qos, retain, dup }: Delivery, bridgeRun: string): string {
  return `qos=${qos};retain=${Number(retain)};dup=${Number(dup)};receipt=${bridgeRun}-`
}

export const MASKED_FIELD = ';masked=1'

/** Ends the header of an answer that `reconcile` fetched. Nothing that a robot sends goes into this header. */
export const RECONCILED_FIELD = ';source=reconcile'

/** Marks a stub: a record whose payload was too large to keep. */
export function stubFields(size: number, sha256: string): string {
  return `;size=${size};sha256=${sha256}`
}

/** Reads any field but the first. */
export function headerField(header: string, name: string): string | undefined {
  const at = header.indexOf(`;${name}=`)
  if (at < 0) return undefined
  const start = at + name.length + 2
  const end = header.indexOf(';', start)
  return end < 0 ? header.slice(start) : header.slice(start, end)
}

export function isRetainedReplay(header: string): boolean {
  return header.startsWith('retain=1', 'qos=0;'.length)
}

/** A record that no bridge wrote is named by its position. */
export function receiptOf({ header, partition, offset }: RawMessage): string {
  return headerField(header, 'receipt') ?? `p${partition}-${offset}`
}

const RECEIPT_FIELD = ';receipt='
const DIGIT_ZERO = 48

/** The low bits of the number that ends the receipt. It runs for every message, so it cuts no string. */
function receiptCounter({ header, offset }: RawMessage): number {
  const start = header.indexOf(RECEIPT_FIELD)
  if (start < 0) return offset % ARRIVALS_PER_MILLISECOND
  let counter = 0
  for (let at = start + RECEIPT_FIELD.length; at < header.length && header[at] !== ';'; at++) {
    const digit = header.charCodeAt(at) - DIGIT_ZERO
    counter = digit >= 0 && digit <= 9 ? (counter * 10 + digit) & (ARRIVALS_PER_MILLISECOND - 1) : 0
  }
  return counter
}

/** Making a bigint of a time is slow, and a busy bridge gives many messages the same. */
let millisecond = { time: 0, order: 0n }

/** A number that grows with each arrival: by `received_at`, then by the receipt's counter. */
export function arrivalOrder(message: RawMessage): bigint {
  const time = message.receivedAt
  if (time !== millisecond.time) millisecond = { time, order: BigInt.asIntN(64, BigInt(time) << 20n) }
  return BigInt.asIntN(64, millisecond.order + BigInt(receiptCounter(message)))
}

/** The `received_at` of an `arrivalOrder`. */
export function arrivalTime(arrival: bigint): number {
  return Number(arrival >> 20n)
}
