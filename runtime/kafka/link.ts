import type { Socket } from 'node:net'
import kafkajs, { type Admin, type Cluster, type ISocketFactory, type Kafka } from 'kafkajs'
import { Failure, messageOf } from '../errors.ts'
import { type Patience, waitOut } from '../outage.ts'
import { openSocket } from '../probe.ts'
import { tlsFault } from '../tls.ts'
import { reportCoordinatorRefusals } from './coordinator.ts'
import { createCluster } from './internals.ts'
import { isBrokenLogin, KafkaLogin } from './login.ts'
import type { KafkaSettings } from './settings.ts'

const CONNECT_TIMEOUT_MS = 5000
export const REQUEST_TIMEOUT_MS = 15_000
/** How soon added partitions are noticed. */
const METADATA_MAX_AGE_MS = 5000

/** Errors that kafkajs calls final, but that a fresh connection gets past. */
const PASSING_ERRORS = new Set(['KafkaJSLockTimeout', 'KafkaJSGroupCoordinatorNotFound', 'KAFKAJS_UNKNOWN_ERROR_CODE'])

function rootCause(error: unknown): unknown {
  if (error instanceof kafkajs.KafkaJSAggregateError) return rootCause(error.errors[0])
  return error instanceof Error && error.cause ? rootCause(error.cause) : error
}

/** Kafka's name for the error, such as `UNKNOWN_MEMBER_ID`, when a broker sent it. */
export function errorType(error: unknown): string | undefined {
  const cause = rootCause(error)
  return cause instanceof kafkajs.KafkaJSProtocolError ? cause.type : undefined
}

function isTransient(error: unknown): boolean {
  const cause = rootCause(error)
  if (isBrokenLogin(cause)) return true
  return (
    cause instanceof kafkajs.KafkaJSError && (cause.retriable || PASSING_ERRORS.has(errorType(cause) ?? cause.name))
  )
}

/** A kafkajs client and all the sockets it opened. */
export class KafkaSession {
  readonly kafka: Kafka
  /** The TLS error of one of its sockets that will not pass. kafkajs hands on too little of it. */
  tlsFault: string | undefined
  readonly #sockets = new Set<Socket>()
  #cluster: Cluster | undefined
  #admin: Admin | undefined
  #closed = false

  constructor(settings: KafkaSettings, login: KafkaLogin) {
    const socketFactory: ISocketFactory = ({ host, port, onConnect }) => {
      if (this.#closed) throw new Error('closed')
      const socket = openSocket({ host, port, tls: login.tls }, onConnect).on('error', (error) => {
        this.tlsFault ??= tlsFault('KAFKA', error)
      })
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)))
      return socket
    }
    const first = Math.floor(Math.random() * settings.KAFKA_BROKERS.length)
    this.kafka = new kafkajs.Kafka({
      clientId: 'fleetstream',
      brokers: [...settings.KAFKA_BROKERS.slice(first), ...settings.KAFKA_BROKERS.slice(0, first)],
      socketFactory,
      sasl: login.sasl(),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: { retries: 0 },
      logLevel: kafkajs.logLevel.NOTHING,
    })
  }

  /** Connected, with recent metadata for `topics`. */
  async cluster(topics: readonly string[] = []): Promise<Cluster> {
    this.#cluster ??= reportCoordinatorRefusals(createCluster(this.kafka, METADATA_MAX_AGE_MS))
    await this.#cluster.connect()
    try {
      await this.#cluster.addMultipleTargetTopics([...topics])
      await this.#cluster.refreshMetadataIfNecessary()
    } catch (error) {
      if (errorType(error) === 'TOPIC_AUTHORIZATION_FAILED') {
        throw new kafkajs.KafkaJSNonRetriableError(`this user may not describe the topic ${topics.join(' or ')}`)
      }
      if (errorType(error) !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error
      throw new kafkajs.KafkaJSError(`there is no topic ${topics.join(' or ')}; \`fleetstream migrate\` creates it`)
    }
    return this.#cluster
  }

  async admin(): Promise<Admin> {
    if (this.#admin) return this.#admin
    const admin = this.kafka.admin()
    await admin.connect()
    // Requests about groups and records need metadata, which kafkajs would load only on a retry.
    await admin.describeCluster()
    this.#admin = admin
    return admin
  }

  /** Requests under way fail at once. */
  close(): void {
    this.#closed = true
    for (const socket of this.#sockets) socket.destroy(new Error('closed'))
  }
}

/**
 * A way to Kafka that outlasts outages. kafkajs keeps half-read responses and stale leaders across its own
 * reconnects, so its retries are off, and every passing error is answered with a whole new client.
 */
export class KafkaLink {
  readonly settings: KafkaSettings
  readonly server: string
  readonly #login: KafkaLogin
  #session: KafkaSession | undefined
  #hasWorked = false

  constructor(settings: KafkaSettings) {
    this.settings = settings
    this.#login = new KafkaLogin(settings)
    this.server = this.#login.server
  }

  /** `work` may run many times. An error that will not pass becomes a `Failure` that keeps its `errorType`. */
  async use<Result>(patience: Patience, work: (session: KafkaSession) => Promise<Result>): Promise<Result> {
    const interrupt = (): void => this.close()
    patience.signal.addEventListener('abort', interrupt)
    try {
      return await waitOut(this.server, patience, isTransient, () => this.#attempt(work, patience.signal))
    } catch (error) {
      if (!(rootCause(error) instanceof kafkajs.KafkaJSError)) throw error
      throw new Failure(`${this.server} refused a request: ${messageOf(rootCause(error))}`, { cause: error })
    } finally {
      patience.signal.removeEventListener('abort', interrupt)
    }
  }

  async #attempt<Result>(work: (session: KafkaSession) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    this.#session ??= new KafkaSession(this.settings, this.#login)
    const session = this.#session
    try {
      const result = await work(session)
      this.#hasWorked = true
      return result
    } catch (error) {
      if (isTransient(error) && this.#session === session) this.close()
      const cause = rootCause(error)
      const fault =
        session.tlsFault ??
        this.#login.faultOf(cause) ??
        (this.#hasWorked ? undefined : await this.#login.wrongListener(cause, signal))
      if (fault) throw this.#login.failure(fault)
      // kafkajs wraps what the login threw.
      throw cause instanceof Failure ? cause : error
    }
  }

  /** Drops the connections. The next `use` opens new ones. */
  close(): void {
    this.#session?.close()
    this.#session = undefined
  }
}

export async function withKafka<Result>(
  settings: KafkaSettings,
  work: (link: KafkaLink) => Promise<Result>,
): Promise<Result> {
  const link = new KafkaLink(settings)
  try {
    return await work(link)
  } finally {
    link.close()
  }
}
