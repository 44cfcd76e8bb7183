import { once } from 'node:events'
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { parse as parseForm } from 'node:querystring'
import { Failure, messageOf } from '../../runtime/errors.ts'
import { log } from '../../runtime/log.ts'
import { counter } from '../../runtime/metrics.ts'
import { Gate } from './gate.ts'
import { Refusal, STATUSES } from './refusal.ts'
import type { Route } from './routes.ts'
import type { EnrollSettings } from './settings.ts'

const MAX_BODY_BYTES = 128 * 1024
const MAX_CONNECTIONS = 4096
const REQUEST_MS = 10_000

const requests = counter('enroll_requests', 'Requests for credentials: granted, or why not.', ['outcome'])

/** It stops listening at the limit without destroying the request, which would lose the answer. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let bytes = 0
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk)
      else reject(new Refusal('too_large', `A request has at most ${MAX_BODY_BYTES} bytes.`))
    })
    request.on('end', () => resolve(Buffer.concat(chunks)))
    request.on('error', () => reject(new Refusal('malformed', 'The request was cut off.')))
  })
}

/** By the body's first character: `curl -d` calls JSON a form. */
function fieldsOf(body: Buffer): Record<string, unknown> {
  const text = body.toString()
  if (!/^\s*[{[]/.test(text)) return parseForm(text)
  try {
    return JSON.parse(text)
  } catch {
    throw new Refusal('malformed', 'The body is neither a form nor JSON.')
  }
}

function listener(routes: ReadonlyMap<string, Route>, gate: Gate): RequestListener {
  async function answer(request: IncomingMessage, address: string): Promise<object> {
    gate.enter(address)
    const route = routes.get(request.url?.split('?')[0] ?? '')
    if (!route) throw new Refusal('not_found', `The paths are ${[...routes.keys()].join(' and ')}.`)
    if (request.method !== 'POST') throw new Refusal('wrong_method', 'Use POST.')
    const fields = fieldsOf(await readBody(request))
    return route({ fields, requireKey: (given, keys) => gate.checkKey(address, given, keys) })
  }

  return async (request, response) => {
    const address = request.socket.remoteAddress ?? ''
    response.setHeader('content-type', 'application/json').setHeader('cache-control', 'no-store')
    try {
      response.end(JSON.stringify(await answer(request, address)))
      requests.inc({ outcome: 'granted' })
    } catch (error) {
      const { reason, message } =
        error instanceof Refusal ? error : new Refusal('unavailable', 'The broker is not available.')
      requests.inc({ outcome: reason })
      // A flood must not become one of log lines.
      if (reason !== 'too_many') log.warn({ address, reason, cause: messageOf(error) }, 'refused a request')
      else response.setHeader('retry-after', 60)
      response.writeHead(STATUSES[reason], { connection: 'close' }).end(JSON.stringify({ error: message }))
    }
  }
}

export async function listen(settings: EnrollSettings, routes: ReadonlyMap<string, Route>): Promise<Server> {
  const { ENROLL_PORT, ENROLL_HOST, ENROLL_TLS_CERT: cert, ENROLL_TLS_KEY: key } = settings
  const limits = { requestTimeout: REQUEST_MS, headersTimeout: REQUEST_MS, connectionsCheckingInterval: 2000 }
  const tls = { cert, key, passphrase: settings.ENROLL_TLS_KEY_PASSWORD, handshakeTimeout: REQUEST_MS }
  const onRequest = listener(routes, new Gate(settings.ENROLL_RATE_LIMIT))
  const server = cert ? createTlsServer({ ...limits, ...tls }, onRequest) : createServer(limits, onRequest)
  server.maxConnections = MAX_CONNECTIONS
  await once(server.listen(ENROLL_PORT, ENROLL_HOST), 'listening').catch((error: unknown) => {
    throw new Failure(`ENROLL_PORT ${ENROLL_PORT} cannot be used: ${messageOf(error)}`)
  })
  return server
}
