import kafkajs, { type Mechanism, type SASLOptions } from 'kafkajs'
import { Failure, messageOf } from '../errors.ts'
import { type Endpoint, endpointOf, type Greeting, greet, isTlsMistaken, isWorthProbing } from '../probe.ts'
import { type TlsOptions, tlsOptions } from '../tls.ts'
import { tokenSource } from './oauth.ts'
import { type KafkaSettings, usesTls } from './settings.ts'

/** kafkajs reports a connection that breaks during a login as a failed login, and keeps only these words of it. */
const BROKEN_LOGIN = /failed: (Closed connection|Connection |Not connected|Failed to connect|Request .* timed out)/

export function isBrokenLogin(error: unknown): boolean {
  return error instanceof kafkajs.KafkaJSSASLAuthenticationError && BROKEN_LOGIN.test(error.message)
}

const CORRELATION_ID = 7
const UNSUPPORTED_SASL_MECHANISM = 33
/** SaslHandshake v1 for no mechanism. Every listener answers it, and one that wants SASL says so. */
const GREETING: Greeting = {
  request: Buffer.from([0, 0, 0, 12, 0, 17, 0, 1, 0, 0, 0, CORRELATION_ID, 0, 0, 0, 0]),
  isAnswer: (bytes) => bytes.length >= 10 && bytes.readInt32BE(4) === CORRELATION_ID,
}

function withLength(text: string): Buffer {
  const bytes = Buffer.from(`\0\0\0\0${text}`)
  bytes.writeInt32BE(bytes.length - 4)
  return bytes
}

/** How to get into a cluster, and what it means when that fails. */
export class KafkaLogin {
  readonly server: string
  readonly tls: TlsOptions | undefined
  readonly #settings: KafkaSettings
  readonly #token: () => Promise<string>

  constructor(settings: KafkaSettings) {
    this.server = `Kafka at ${settings.KAFKA_BROKERS.join(',')}`
    this.tls = usesTls(settings) ? tlsOptions('KAFKA', settings) : undefined
    this.#settings = settings
    this.#token = tokenSource(settings)
  }

  /** A new object for each client, since kafkajs writes to it. */
  sasl(): SASLOptions | Mechanism | undefined {
    const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_USERNAME = '', KAFKA_PASSWORD = '' } = this.#settings
    if (mechanism !== 'oauthbearer') {
      return mechanism && ({ mechanism, username: KAFKA_USERNAME, password: KAFKA_PASSWORD } as SASLOptions)
    }
    // kafkajs's own OAUTHBEARER ignores the answer, and so takes a refused token for an accepted one.
    const authenticationProvider: Mechanism['authenticationProvider'] = ({ saslAuthenticate }) => ({
      authenticate: async () => {
        const message = await this.#bearerMessage()
        const complaint = await saslAuthenticate<Buffer>({
          request: { encode: () => message },
          response: { decode: (bytes) => bytes, parse: (bytes) => bytes.subarray(4) },
        })
        if (complaint?.length) {
          throw this.failure('refused the OAuth token: it has expired, or its issuer, audience or scope is wrong')
        }
      },
    })
    return { mechanism, authenticationProvider }
  }

  failure(fault: string): Failure {
    return new Failure(`${this.server} ${fault}.`)
  }

  /** Completes "Kafka ...", for an error with which a broker turned the login down. */
  faultOf(error: unknown): string | undefined {
    const mechanism = this.#settings.KAFKA_SASL_MECHANISM?.toUpperCase()
    const type = error instanceof kafkajs.KafkaJSProtocolError ? error.type : undefined
    if (type === 'ILLEGAL_SASL_STATE') return 'uses no SASL on that port: unset KAFKA_SASL_MECHANISM'
    if (type === 'UNSUPPORTED_SASL_MECHANISM') return `does not offer ${mechanism}: check KAFKA_SASL_MECHANISM`
    if (type === 'SASL_AUTHENTICATION_FAILED') return `refused the ${mechanism} login`
    if (!(error instanceof kafkajs.KafkaJSSASLAuthenticationError) || isBrokenLogin(error)) return undefined
    return `refused the ${mechanism} login: check KAFKA_USERNAME and KAFKA_PASSWORD`
  }

  /** Completes "Kafka ...", when a broker hung up because it wants TLS or SASL otherwise than it is set. */
  async wrongListener(error: unknown, signal: AbortSignal): Promise<string | undefined> {
    const broker: unknown = error instanceof kafkajs.KafkaJSConnectionError && error.broker
    // One odd broker among those that the cluster names is no reason to stop.
    if (!this.#settings.KAFKA_BROKERS.includes(String(broker)) || !isWorthProbing(error)) return undefined
    const endpoint: Endpoint = endpointOf(`kafka://${broker}`, 0, this.tls)
    if (await isTlsMistaken(endpoint, GREETING, signal)) {
      return this.tls
        ? 'speaks no TLS on that port: set KAFKA_TLS=false'
        : 'speaks TLS on that port: set KAFKA_TLS=true'
    }
    if (this.#settings.KAFKA_SASL_MECHANISM) return undefined
    const answer = await greet(endpoint, GREETING, signal)
    const wantsSasl = answer?.length && answer.readInt16BE(8) === UNSUPPORTED_SASL_MECHANISM
    return wantsSasl ? 'wants a SASL login: set KAFKA_SASL_MECHANISM' : undefined
  }

  /** RFC 7628, section 3.1. */
  async #bearerMessage(): Promise<Buffer> {
    const token = await this.#token().catch((error: unknown) => {
      // A token service that is away, or a token file that is being replaced, is an outage like any other.
      throw error instanceof Failure ? error : new kafkajs.KafkaJSError(messageOf(error))
    })
    const fields = [`auth=Bearer ${token}`, ...(this.#settings.KAFKA_OAUTH_EXTENSIONS ?? [])]
    return withLength(`n,,\x01${fields.join('\x01')}\x01\x01`)
  }
}
