// A server that gets the wrong protocol just hangs up, and so does a proxy whose server is away. The first is a mistake
// to report, the second an outage to wait for. Only an answer to another protocol, on the same port, tells them apart.
import { connect, isIP, type Socket } from 'node:net'
import { connect as connectTls } from 'node:tls'
import { messageOf } from './errors.ts'
import { type TlsOptions, tlsAlert } from './tls.ts'

const ANSWER_TIMEOUT_MS = 3000
const NOBODY_THERE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH/

export interface Endpoint {
  readonly host: string
  readonly port: number
  readonly tls: TlsOptions | undefined
}

/** A protocol's harmless first request. It holds no credentials. */
export interface Greeting {
  readonly request: Buffer | string
  isAnswer(bytes: Buffer): boolean
}

export function endpointOf(address: string, defaultPort: number, tls: TlsOptions | undefined): Endpoint {
  const { hostname, port } = new URL(address)
  return { host: hostname.replace(/^\[|\]$/g, ''), port: port ? Number(port) : defaultPort, tls }
}

export function openSocket({ host, port, tls }: Endpoint, onConnect: () => void): Socket {
  const socket = tls
    ? connectTls({ ...tls, host, port, servername: isIP(host) ? undefined : host }, onConnect)
    : connect({ host, port }, onConnect)
  return socket.setNoDelay(true).setKeepAlive(true)
}

export function isWorthProbing(error: unknown): boolean {
  return !NOBODY_THERE.test(messageOf(error))
}

/** The same port with TLS turned the other way. Nothing secret is sent there, so any certificate will do. */
export function withTlsToggled(endpoint: Endpoint): Endpoint {
  return { ...endpoint, tls: endpoint.tls ? undefined : { rejectUnauthorized: false } }
}

/** The start of the server's answer, if it is one. A TLS server that wants a client certificate answers no bytes. */
export function greet(endpoint: Endpoint, greeting: Greeting, signal?: AbortSignal): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const socket = openSocket(endpoint, () => socket.write(greeting.request))
    const giveUp = (): void => finish(undefined)
    const timer = setTimeout(giveUp, signal?.aborted ? 0 : ANSWER_TIMEOUT_MS)
    const finish = (answer: Buffer | undefined): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', giveUp)
      socket.destroy()
      resolve(answer)
    }
    signal?.addEventListener('abort', giveUp)
    socket.on('data', (bytes: Buffer) => finish(greeting.isAnswer(bytes) ? bytes : undefined))
    socket.on('error', (error) => finish(tlsAlert(error) ? Buffer.alloc(0) : undefined))
    socket.on('close', giveUp)
  })
}

/** Whether the server answers only with TLS turned the other way. */
export async function isTlsMistaken(endpoint: Endpoint, greeting: Greeting, signal: AbortSignal): Promise<boolean> {
  if (!(await greet(withTlsToggled(endpoint), greeting, signal))) return false
  return !(await greet(endpoint, greeting, signal)) && !signal.aborted
}

export function httpGreeting(address: string, status: RegExp, headers: readonly string[] = []): Greeting {
  const { host, pathname } = new URL(address)
  return {
    request: [`GET ${pathname} HTTP/1.1`, `Host: ${host}`, ...headers, '', ''].join('\r\n'),
    isAnswer: (bytes) => status.test(/^HTTP\/1\.[01] (\d{3})/.exec(bytes.toString('latin1', 0, 12))?.[1] ?? ''),
  }
}
