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

/** A number that grows with each arrival: by `received_at`, then by the receipt's counter. */
export function arrivalOrder(receivedAt: number, receipt: string): bigint {
  const counter = Number(receipt.slice(receipt.lastIndexOf('-') + 1)) & (ARRIVALS_PER_MILLISECOND - 1)
  return BigInt.asIntN(64, (BigInt(receivedAt) << 20n) | BigInt(counter))
}

/** The `received_at` of an `arrivalOrder`. */
export function arrivalTime(arrival: bigint): number {
  return Number(arrival >> 20n)
}
