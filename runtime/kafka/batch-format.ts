// Kafka's record batch, version 2: https://kafka.apache.org/documentation/#recordbatch
import { crc32c } from '@node-rs/crc32'

/** Where each field of the batch's header starts. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  recordCount: 57,
  records: 61,
} as const

export const MAGIC = 2

export const ATTRIBUTE = { compression: 0x07, logAppendTime: 0x08, transactional: 0x10, control: 0x20 } as const

export function checksum(batch: Buffer): number {
  return crc32c(batch.subarray(AT.attributes))
}
