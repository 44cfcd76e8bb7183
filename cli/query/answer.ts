import type { Readable } from 'node:stream'
import { Failure, messageOf } from '../../runtime/errors.ts'

/** A stream's own iterator drops what it has buffered when the connection breaks, and that holds the reason. */
async function* everyChunk(answer: Readable): AsyncGenerator<Buffer> {
  try {
    yield* answer
  } catch (error) {
    for (let chunk = answer.read(); chunk; chunk = answer.read()) yield chunk
    throw error
  }
}

/**
 * The bytes of a result. ClickHouse reports an error in mid-answer by a marker with the response's own random `tag`,
 * then the message, and then it drops the connection. That becomes a Failure, and none of it passes for data.
 */
export async function* resultBytes(answer: Readable, tag: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const marker = Buffer.from(`\r\n__exception__\r\n${tag}`)
  let held = Buffer.alloc(0)
  let hasFailed = false
  let cause: string | undefined
  try {
    for await (const chunk of everyChunk(answer)) {
      held = Buffer.concat([held, chunk])
      if (hasFailed) continue
      const at = held.indexOf(marker)
      hasFailed = at >= 0
      // A marker may begin in one chunk and end in the next.
      const start = hasFailed ? at : held.indexOf('\r', -Math.min(marker.length, held.length))
      const data = held.subarray(0, start < 0 ? held.length : start)
      held = held.subarray(data.length)
      yield data
    }
  } catch (error) {
    signal.throwIfAborted()
    cause = `the connection broke (${messageOf(error)})`
  }
  if (hasFailed) cause = held.toString('utf8', marker.length).replace(/\d+ \w+\r\n__exception__\r\n$/, '')
  if (cause !== undefined) throw new Failure(`The result is incomplete: ${cause.trim()}`)
  yield held
}
