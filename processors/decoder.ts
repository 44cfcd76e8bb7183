import type { Address, ProtocolContract } from '../proto/protocol.ts'
import type { IgnoreReason, RejectReason } from '../proto/reasons.ts'
import type { OwnValues, Table } from '../proto/records/table.ts'

/** Unix milliseconds as the robot gave them, however implausible. Null or 0 when it gave none. */
export type DeviceTime = number | null

/** Fields that name a message within its device. */
export interface IdentityKey {
  /** The fields as one text. Put free text last, so that no two sets of fields give the same. */
  readonly key: string
  /** Two more fields. Numbers are quicker to hash than to print. */
  readonly numbers?: readonly [number, number]
  /** Whether the row's time is among the fields. */
  readonly holdsTime?: boolean
  /** Whether the payload's bytes count too. */
  readonly withContent?: boolean
}

/**
 * What makes two messages the same: given fields, `content` (topic and payload), or `receipt` (one arrival at a
 * bridge). Stored rows are keyed by it, so changing a decoder's identity needs a replay.
 */
export type Identity = IdentityKey | 'content' | 'receipt'

/** Only `robot` shows that the device is alive. A `will` is written at connect time, so its time is not used. */
export type Sender = 'robot' | 'cloud' | 'will'

export interface Row {
  readonly table: Table
  readonly values: object
  readonly time: DeviceTime
  readonly identity: Identity
  readonly sender: Sender
}

export interface Rejection {
  readonly kind: 'reject'
  readonly reason: RejectReason
  readonly detail: string
}

export type Decoded =
  | { readonly kind: 'rows'; readonly rows: readonly Row[] }
  | { readonly kind: 'ignore'; readonly reason: IgnoreReason }
  | Rejection

/** A pure function: no clock, client or logger. Bad input is a returned value. */
export type Decoder = (payload: Buffer, address: Address, topic: string) => Decoded

/** One line of the generated topic reference. */
export interface TopicNote {
  readonly topic: string
  readonly about: string
  readonly views: readonly string[]
}

export interface Protocol extends ProtocolContract {
  readonly topics: readonly TopicNote[]
  /** What the decoders take for granted where the protocol's own documents are silent. */
  readonly assumptions?: readonly string[]
  /** Undefined for a topic that belongs in `other_messages`. */
  decoderFor(address: Address, topic: string): Decoder | undefined
  /** Asked about a message on a stray topic, before that goes to `other_messages`. */
  refuseStray?(payload: Buffer): Rejection | undefined
  /** Set when its secrets were named by the user: the raw topic may hold messages from before that. */
  readonly masksHistory?: boolean
  /** What `fleetstream decode` should tell a user who tries this payload. */
  hintsOn?(payload: Buffer): string[]
}

export function row<Declared extends Table>(
  table: Declared,
  values: OwnValues<Declared>,
  time: DeviceTime,
  identity: Identity = time ? 'content' : 'receipt',
  sender: Sender = 'robot',
): Row {
  return { table, values, time, identity, sender }
}

export function rows(list: readonly Row[]): Decoded {
  return list.length > 0 ? { kind: 'rows', rows: list } : ignore('no_data')
}

export function ignore(reason: IgnoreReason): Decoded {
  return { kind: 'ignore', reason }
}

/** `detail` says what is wrong without quoting the payload. */
export function reject(reason: RejectReason, detail: string): Rejection {
  return { kind: 'reject', reason, detail }
}
