import { arrivalOrder, isRetainedReplay, type RawMessage, RECONCILED_FIELD, receiptOf } from '../../proto/raw.ts'
import type { Origin, Stamp, Table } from '../../proto/records/table.ts'
import type { Identity, Row } from '../decoder.ts'
import { keyTime, plausibleTime, storableTime } from '../time.ts'
import { hashBytes, hashText, hashWithNumbers } from './hash.ts'
import type { Route } from './routes.ts'

export interface StampedRow {
  readonly table: Table
  readonly route: Route
  readonly stamp: Stamp
  readonly values: object
}

/** The row with all its columns. */
export function wholeRow({ route, stamp, values }: StampedRow): Record<string, unknown> {
  return { ...route.address, ...stamp, ...values }
}

function identityHash(identity: Identity, message: RawMessage, route: Route): bigint {
  if (identity === 'receipt') return hashText(receiptOf(message), route.deviceHash)
  if (identity === 'content') return hashBytes(message.payload, route.topicHash)
  const { key, numbers } = identity
  const fields = numbers ? hashWithNumbers(key, numbers, route.deviceHash) : hashText(key, route.deviceHash)
  return identity.withContent ? hashBytes(message.payload, fields) : fields
}

const firstPlaceHashes = new Map<Table, bigint>()

function placeHash(table: Table, place: number): bigint {
  if (place > 0) return hashText(table.name, BigInt(place))
  let hash = firstPlaceHashes.get(table)
  if (hash === undefined) {
    hash = hashText(table.name, 0n)
    firstPlaceHashes.set(table, hash)
  }
  return hash
}

/** It must depend on the identity alone, or copies of a row would not meet in storage. */
function keyTimeOf({ identity, time }: Row, receivedAt: number): number {
  if (identity === 'receipt') return receivedAt
  return identity === 'content' || identity.holdsTime ? keyTime(time) : 0
}

function originOf({ identity, sender }: Row, retained: boolean): Origin {
  if (!retained) return sender
  return identity === 'receipt' ? 'retained_by_receipt' : 'retained'
}

/** Gives a message's rows their times, ids and order of arrival. */
export function stampRows(rows: readonly Row[], message: RawMessage, route: Route): StampedRow[] {
  const { receivedAt } = message
  const retained = isRetainedReplay(message.header)
  // The robot did not publish it, so it does not move `last_seen`.
  const fetched = message.header.endsWith(RECONCILED_FIELD)
  const version = BigInt.asIntN(64, -arrivalOrder(message))
  const places = rows.length > 1 ? new Map<Table, number>() : undefined
  let hashed: Identity | undefined
  let hash = 0n

  return rows.map((row) => {
    const { table, identity, time } = row
    if (identity !== hashed) hash = identityHash(identity, message, route)
    hashed = identity
    const place = places?.get(table) ?? 0
    places?.set(table, place + 1)
    const plausible = plausibleTime(time, receivedAt)
    const stamp: Stamp = {
      ts: row.sender === 'will' ? receivedAt : (plausible ?? receivedAt),
      device_ts: plausible ?? storableTime(time),
      received_at: receivedAt,
      event_id: BigInt.asIntN(64, hash ^ placeHash(table, place)),
      raw_partition: message.partition,
      raw_offset: message.offset,
      key_ts: keyTimeOf(row, receivedAt),
      version,
      origin: fetched ? 'cloud' : originOf(row, retained),
    }
    return { table, route, stamp, values: row.values }
  })
}
