import xxhash from 'xxhash-wasm'

/** xxHash64 of text and of bytes. Every stored `event_id` depends on it. */
export const { h64: hashText, h64Raw: hashBytes } = await xxhash()

const pair = new Float64Array(2)
const pairBytes = new Uint8Array(pair.buffer)
let last = { text: '', hash: hashText('') }

/** Quick for a text that is mostly the same as at the last call. */
export function hashWithNumbers(text: string, numbers: readonly [number, number], seed: bigint): bigint {
  if (text !== last.text) last = { text, hash: hashText(text) }
  // Adding zero makes -0 the same as 0.
  pair[0] = numbers[0] + 0
  pair[1] = numbers[1] + 0
  return hashBytes(pairBytes, BigInt.asUintN(64, seed ^ last.hash))
}
