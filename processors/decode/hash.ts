import xxhash from 'xxhash-wasm'

/** xxHash64 of text and of bytes. Every stored `event_id` depends on it. */
export const { h64: hashText, h64Raw: hashBytes } = await xxhash()
