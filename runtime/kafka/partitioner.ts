const SEED = 0x9747b28c
const MIX = 0x5bd1e995

/** The partition that Kafka's Java client gives a key. */
export function partitionFor(key: Buffer, partitionCount: number): number {
  return keyHash(key) % partitionCount
}

/** MurmurHash2. kafkajs's own is a hundred times slower. */
export function keyHash(key: Buffer): number {
  const tailLength = key.length % 4
  const tailStart = key.length - tailLength
  let hash = SEED ^ key.length
  for (let at = 0; at < tailStart; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIX)
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX)
  }
  if (tailLength > 0) hash = Math.imul(hash ^ key.readUIntLE(tailStart, tailLength), MIX)
  hash = Math.imul(hash ^ (hash >>> 13), MIX)
  return (hash ^ (hash >>> 15)) & 0x7fffffff
}
