import { once } from 'node:events'
import { get as httpGet, type IncomingMessage } from 'node:http'
import { get as httpsGet } from 'node:https'
import type { LookupFunction } from 'node:net'
import { parseJsonObject } from '../../proto/json.ts'
import { messageOf } from '../../runtime/errors.ts'
import { childController } from '../../runtime/shutdown.ts'
import type { ReconcileSettings } from './settings.ts'
import type { RobotWords } from './template.ts'

const MOST_ANSWER_BYTES = 1024 * 1024
const SHOWN_CHARACTERS = 60

export type Finding =
  | { readonly outcome: 'answered'; readonly status: string; readonly value: string }
  | {
      readonly outcome: 'bad_address' | 'unreachable' | 'not_found' | 'bad_answer' | 'unknown_value'
      readonly detail: string
    }

/** Undefined when it is too long. */
async function bodyOf(response: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    size += chunk.length
    if (size > MOST_ANSWER_BYTES) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

function member(holder: unknown, name: string): unknown {
  return typeof holder === 'object' && holder && Object.hasOwn(holder, name) ? Reflect.get(holder, name) : undefined
}

function readStatus(body: Buffer, settings: ReconcileSettings): Finding {
  const answer = parseJsonObject(body)
  if (answer.kind === 'reject') return { outcome: 'bad_answer', detail: answer.detail }
  const said = settings.RECONCILE_STATUS_PATH.reduce(member, answer.value)
  if (said === undefined || typeof said === 'object') {
    return { outcome: 'bad_answer', detail: 'there is no value at RECONCILE_STATUS_PATH' }
  }
  const value = `${said}`
  const status = settings.RECONCILE_STATUS_MAP.get(value)
  if (status) return { outcome: 'answered', status, value }
  return { outcome: 'unknown_value', detail: `${value.slice(0, SHOWN_CHARACTERS)} is not in RECONCILE_STATUS_MAP` }
}

/** One GET. Node's HTTP client follows no redirect. */
export async function ask(words: RobotWords, settings: ReconcileSettings, shutdown: AbortSignal): Promise<Finding> {
  let url: URL
  let lookup: LookupFunction | undefined
  try {
    url = settings.RECONCILE_URL.fill(words)
    lookup = settings.RECONCILE_NETWORKS?.lookupFor(url)
  } catch (error) {
    return { outcome: 'bad_address', detail: messageOf(error) }
  }
  const { RECONCILE_AUTHORIZATION: authorization, RECONCILE_TIMEOUT: timeout } = settings
  const headers = { accept: 'application/json', ...(authorization && { authorization }) }
  const ended = childController(shutdown)
  const timer = setTimeout(() => ended.abort(), timeout)
  try {
    const get = url.protocol === 'https:' ? httpsGet : httpGet
    const request = get(url, { headers, lookup, agent: false, signal: ended.signal }).on('error', () => undefined)
    const [response] = (await once(request, 'response', { signal: ended.signal })) as [IncomingMessage]
    const { statusCode } = response
    if (statusCode !== 200)
      return { outcome: statusCode === 404 ? 'not_found' : 'bad_answer', detail: `HTTP ${statusCode}` }
    const body = await bodyOf(response)
    return body ? readStatus(body, settings) : { outcome: 'bad_answer', detail: `more than ${MOST_ANSWER_BYTES} bytes` }
  } catch (error) {
    return { outcome: 'unreachable', detail: ended.signal.aborted ? `no answer in ${timeout} ms` : messageOf(error) }
  } finally {
    clearTimeout(timer)
    ended.abort()
  }
}
