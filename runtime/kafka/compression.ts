import { createRequire } from 'node:module'
import { constants, gunzipSync, gzipSync, zstdCompressSync, zstdDecompressSync } from 'node:zlib'

/** In the order of their numbers in a batch's attributes. */
export const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const
export type Compression = (typeof COMPRESSIONS)[number]

interface Codec {
  compress(bytes: Buffer): Buffer
  decompress(bytes: Buffer): Buffer
}

// Each native library takes milliseconds to load, so it is loaded when a batch first needs it.
const require = createRequire(import.meta.url)
const snappy = (): typeof import('snappy') => require('snappy')
const lz4 = (): typeof import('lz4-napi') => require('lz4-napi')

/** On robots' messages higher levels take twice the time and save nothing. */
const FASTEST_LEVEL = 1
const ZSTD_PARAMS = { [constants.ZSTD_c_compressionLevel]: FASTEST_LEVEL }

/** Room for most batches in one piece, which saves joining the pieces. */
function unpackedRoom({ length }: Buffer): number {
  return Math.min(8 * length + 1024, 1024 * 1024)
}

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1')
const XERIAL_HEADER_BYTES = 16

/** Java's client writes a header, then blocks that each follow their length. Others write one bare block. */
function snappyBlocks(bytes: Buffer): Buffer[] {
  if (!XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length))) return [bytes]
  const blocks: Buffer[] = []
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at)
    blocks.push(bytes.subarray(at + 4, end))
    at = end
  }
  return blocks
}

export const codecs: Readonly<Record<Compression, Codec>> = {
  none: { compress: (bytes) => bytes, decompress: (bytes) => bytes },
  gzip: { compress: (bytes) => gzipSync(bytes, { level: FASTEST_LEVEL }), decompress: (bytes) => gunzipSync(bytes) },
  snappy: {
    compress: (bytes) => snappy().compressSync(bytes),
    decompress: (bytes) => Buffer.concat(snappyBlocks(bytes).map((block) => snappy().uncompressSync(block) as Buffer)),
  },
  lz4: { compress: (bytes) => lz4().compressFrameSync(bytes), decompress: (bytes) => lz4().decompressFrameSync(bytes) },
  zstd: {
    compress: (bytes) => zstdCompressSync(bytes, { params: ZSTD_PARAMS, pledgedSrcSize: bytes.length }),
    decompress: (bytes) => zstdDecompressSync(bytes, { chunkSize: unpackedRoom(bytes) }),
  },
}
