import { ErrorWithReasonCode } from 'mqtt'
import { messageOf } from './errors.ts'
import { type Endpoint, type Greeting, greet, httpGreeting, withTlsToggled } from './probe.ts'
import { tlsFault } from './tls.ts'

/** Server unavailable (in 3.1.1 and 5), busy, over quota, or connecting too often. */
const PASSING_CODES = new Set([3, 136, 137, 151, 159])
const LOGIN_CODES = new Set([4, 5, 134, 135])
const VERSION_CODES = new Set([1, 132])

/** Completes "The broker ...", for an error that connecting again will not cure. */
export function mqttFault(error: unknown): string | undefined {
  if (error instanceof ErrorWithReasonCode) {
    // Garbled bytes have a reason code too, but they are no verdict of the broker's.
    const reason = /^Connection refused: (.*)/.exec(error.message)?.[1]
    if (!reason || PASSING_CODES.has(error.code)) return undefined
    if (LOGIN_CODES.has(error.code)) return `refused the login (${reason}): check MQTT_USERNAME and MQTT_PASSWORD`
    return `refused the connection (${reason})${VERSION_CODES.has(error.code) ? ': check MQTT_VERSION' : ''}`
  }
  const status = /^Unexpected server response: (40[1345])$/.exec(messageOf(error))?.[1]
  if (status) return `refused the WebSocket with HTTP ${status}: check the path in MQTT_URL, which is often /mqtt`
  return tlsFault('MQTT', error)
}

const CONNACK = 0x20
/** A CONNECT of protocol level 0, which a broker must answer and cannot accept. */
const MQTT_GREETING: Greeting = {
  request: Buffer.from([0x10, 12, 0, 4, ...Buffer.from('MQTT'), 0, 2, 0, 10, 0, 0]),
  isAnswer: (bytes) => bytes[0] === CONNACK,
}
const UPGRADE = [
  'Connection: Upgrade',
  'Upgrade: websocket',
  'Sec-WebSocket-Version: 13',
  'Sec-WebSocket-Protocol: mqtt',
  `Sec-WebSocket-Key: ${Buffer.alloc(16).toString('base64')}`,
]

/** Completes "The broker ...", when its port answers to another scheme than that of `address`. */
export async function wrongScheme(
  address: string,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<string | undefined> {
  const greetings = { mqtt: MQTT_GREETING, ws: httpGreeting(address.replace(/^\w+/, 'ws'), /^101$/, UPGRADE) }
  const own = address.startsWith('ws') ? 'ws' : 'mqtt'
  const other = own === 'ws' ? 'mqtt' : 'ws'
  const toggled = withTlsToggled(endpoint)
  const candidates = [[own, toggled] as const, [other, endpoint] as const, [other, toggled] as const]
  const answers = await Promise.all(candidates.map(([kind, way]) => greet(way, greetings[kind], signal)))
  const found = candidates[answers.findIndex(Boolean)]
  // Asked last, so that a broker that has only just come up is not taken for a mistake.
  if (!found || (await greet(endpoint, greetings[own], signal)) || signal.aborted) return undefined
  const [kind, { tls }] = found
  const speaks = `${kind === 'ws' ? 'WebSocket' : 'MQTT'} ${tls ? 'over' : 'without'} TLS`
  return `speaks ${speaks} on that port: MQTT_URL must start with ${kind}${tls ? 's' : ''}://`
}
