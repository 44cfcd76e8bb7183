import { once } from 'node:events'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { json } from 'node:stream/consumers'
import { Failure, messageOf } from '../errors.ts'
import { tlsFault } from '../tls.ts'
import type { KafkaSettings } from './settings.ts'

const TIMEOUT_MS = 4000
/** Assumed when the service does not say. */
const DEFAULT_LIFETIME_S = 60
const BUSY = new Set([408, 429])

/** Throws a `Failure` when asking again is of no use. */
export type TokenSource = () => Promise<string>

interface Grant {
  access_token?: unknown
  expires_in?: unknown
  error?: unknown
}

async function post(url: string, settings: KafkaSettings): Promise<{ status: number; grant: Grant }> {
  const { KAFKA_OAUTH_CLIENT_ID = '', KAFKA_OAUTH_CLIENT_SECRET = '', KAFKA_OAUTH_SCOPE: scope } = settings
  const request = (url.startsWith('https') ? httpsRequest : httpRequest)(url, {
    method: 'POST',
    // RFC 6749, section 2.3.1, has both parts encoded before they are joined.
    auth: `${encodeURIComponent(KAFKA_OAUTH_CLIENT_ID)}:${encodeURIComponent(KAFKA_OAUTH_CLIENT_SECRET)}`,
    headers: { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' },
    ca: settings.KAFKA_OAUTH_CA,
    rejectUnauthorized: true,
    agent: false,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
  // Once the answer has begun, an error shows in reading it.
  request.on('error', () => {})
  request.end(String(new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) })))
  const [response] = (await once(request, 'response')) as [IncomingMessage]
  const grant = await json(response).catch((error: unknown) => {
    if (!(error instanceof SyntaxError)) throw error
  })
  return { status: response.statusCode ?? 0, grant: grant ?? {} }
}

async function requestToken(url: string, settings: KafkaSettings): Promise<{ token: string; lifetimeMs: number }> {
  const service = `the token service at ${url}`
  const { status, grant } = await post(url, settings).catch((error: unknown) => {
    const fault = tlsFault('KAFKA_OAUTH', error)
    throw fault ? new Failure(`${service} ${fault}.`) : new Error(`${service} does not answer: ${messageOf(error)}`)
  })
  if (status >= 500 || BUSY.has(status)) throw new Error(`${service} answers HTTP ${status}`)
  if (status === 200 && typeof grant.access_token === 'string') {
    return { token: grant.access_token, lifetimeMs: 1000 * (Number(grant.expires_in) || DEFAULT_LIFETIME_S) }
  }
  // Only the standard code is shown: a description may quote the request.
  const code = /^(invalid|unauthorized|unsupported|access)_[a-z_]+$/.test(String(grant.error)) ? `, ${grant.error}` : ''
  throw new Failure(
    `${service} gave no token (HTTP ${status}${code}): check KAFKA_OAUTH_CLIENT_ID, its secret and the scope.`,
  )
}

/** The client-credentials flow. A token is renewed at half its life, and used to its end while the service is away. */
function clientCredentials(url: string, settings: KafkaSettings): TokenSource {
  let held: { token: string; renewAt: number; expiresAt: number } | undefined
  let renewal: Promise<string> | undefined
  const renew = async (): Promise<string> => {
    const askedAt = Date.now()
    try {
      const { token, lifetimeMs } = await requestToken(url, settings)
      held = { token, renewAt: askedAt + lifetimeMs / 2, expiresAt: askedAt + lifetimeMs - TIMEOUT_MS }
      return token
    } catch (error) {
      if (error instanceof Failure || !held || Date.now() >= held.expiresAt) throw error
      return held.token
    } finally {
      renewal = undefined
    }
  }
  return async () => {
    if (held && Date.now() < held.renewAt) return held.token
    renewal ??= renew()
    return renewal
  }
}

export function tokenSource(settings: KafkaSettings): TokenSource {
  const { KAFKA_OAUTH_TOKEN_URL: url, KAFKA_OAUTH_TOKEN: readToken } = settings
  return url ? clientCredentials(url, settings) : async () => readToken?.().trim() ?? ''
}
