import { hash } from 'node:crypto'

/** The server's counter restarts, so the time is part of the id. `mark` is the counter, or else a `fingerprint`. */
export function commandId(type: string, mark: string, time: number): string {
  return `${type}:${mark}:${time}`
}

export function fingerprint(bytes: Uint8Array): string {
  return hash('sha1', bytes).slice(0, 16)
}

/** The SDKs force a protobuf command through UTF-8 to echo it. Only its ASCII bytes are sure to survive that. */
export function echoKey(subtopic: string, payload: Buffer): string {
  return `${subtopic}:${fingerprint(payload.filter((byte) => byte < 0x80))}`
}

/** The SDKs report on a goal or a pose with its counter alone. */
export function counterKey(counter: string): string {
  return `seq:${counter}`
}

/** Undefined for a random execution id, which is a command id by itself. A status may add arguments to the name. */
export function scriptKey(executionId: string, fileName: string): string | undefined {
  if (executionId === '') return `file:${fileName.split(' ', 1)[0]}`
  return /^\d+$/.test(executionId) ? counterKey(executionId) : undefined
}
