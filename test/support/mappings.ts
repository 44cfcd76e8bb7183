import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { onTestFinished } from 'vitest'
import { loadMappings } from '../../cli/mappings/load.ts'
import { loadMessageType } from '../../cli/mappings/proto-files.ts'
import { MessageDecoder } from '../../processors/decode/message.ts'
import { wholeRow } from '../../processors/decode/stamp.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { maskerOf } from '../../proto/protocol.ts'

export const example = (name: string) => resolve('docs/examples', name)
export const AgvState = loadMessageType(example('.'), { file: 'agv.proto', type: 'agv.State' })

/** Writes a mappings file, and others beside it, for the length of a test. Returns its path. */
export function mappingsFile(content: string | Buffer | object, others: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'mappings-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const own = typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content)
  for (const [name, bytes] of Object.entries({ 'm.yaml': own, ...others })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), bytes)
  }
  return join(folder, 'm.yaml')
}

function bytesOf(payload: unknown) {
  return Buffer.from(typeof payload === 'string' || payload instanceof Uint8Array ? payload : JSON.stringify(payload))
}

/** The bridge's masking and the decoders, with this mappings file. Each message is a new arrival. */
export function mapped(file: string) {
  const protocols = loadMappings(file, builtInProtocols)
  const decoder = new MessageDecoder(protocols)
  let offset = 0
  const decode = (topic: string, payload: unknown) => {
    const message = { topic, payload: bytesOf(payload), header: '', receivedAt: Date.UTC(2027, 0), partition: 0 }
    const { rows } = decoder.decode({ ...message, offset: offset++ })
    return rows.map((row) => ({ table: row.table.name, ...wholeRow(row) }))
  }
  const mask = (topic: string, payload: unknown) => maskerOf(protocols, topic)?.(bytesOf(payload)) ?? bytesOf(payload)
  return { decode, mask }
}
