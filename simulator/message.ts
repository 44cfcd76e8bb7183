import type { DeviceLedger, ExpectedRow } from './ledger.ts'

export type Qos = 0 | 1 | 2

/** An MQTT topic, and how messages on it travel. */
export interface Channel {
  readonly topic: string
  readonly qos: Qos
  readonly retain: boolean
  readonly format: 'json' | 'protobuf' | 'text'
  /**
   * What faults may do to it. A corrupted `reading` is gone. A corrupted `event` is sent again intact, so that tasks
   * keep their endings. An `order` is never corrupted, as the bridge would mask it whole. `presence` is left alone,
   * as its meaning rests on when it arrives.
   */
  readonly kind: 'reading' | 'event' | 'order' | 'presence'
}

export interface Message {
  readonly channel: Channel
  readonly payload: Buffer
  /** When it is published, in virtual epoch milliseconds. It never falls from one message to the next. */
  readonly time: number
  readonly sender: DeviceLedger
  /** What the views must show of it. */
  readonly rows: readonly ExpectedRow[]
  readonly fault?: 'repeat' | 'reorder' | 'corrupt'
}
