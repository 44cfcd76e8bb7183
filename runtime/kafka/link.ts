import { connect, type Socket } from 'node:net'
import kafkajs, { type Admin, type Cluster, type ISocketFactory, type Kafka } from 'kafkajs'
import { Failure, messageOf } from '../errors.ts'
import { type Patience, waitOut } from '../outage.ts'
import { createCluster } from './internals.ts'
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
  return (
    cause instanceof kafkajs.KafkaJSError && (cause.retriable || PASSING_ERRORS.has(errorType(cause) ?? cause.name))
  )
}

/** A kafkajs client and all the sockets it opened. */
export class KafkaSession {
  readonly kafka: Kafka
  readonly #sockets = new Set<Socket>()
  #cluster: Cluster | undefined
  #admin: Admin | undefined
  #closed = false

  constructor(settings: KafkaSettings) {
    const socketFactory: ISocketFactory = ({ host, port, onConnect }) => {
      if (this.#closed) throw new Error('closed')
      const socket = connect({ host, port, noDelay: true, keepAlive: true }, onConnect)
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)))
      return socket
    }
    const first = Math.floor(Math.random() * settings.KAFKA_BROKERS.length)
    this.kafka = new kafkajs.Kafka({
      clientId: 'fleetstream',
      brokers: [...settings.KAFKA_BROKERS.slice(first), ...settings.KAFKA_BROKERS.slice(0, first)],
      socketFactory,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: { retries: 0 },
      logLevel: kafkajs.logLevel.NOTHING,
    })
  }

  /** Connected, with recent metadata for `topics`. */
  async cluster(topics: readonly string[] = []): Promise<Cluster> {
    this.#cluster ??= createCluster(this.kafka, METADATA_MAX_AGE_MS)
    await this.#cluster.connect()
    try {
      await this.#cluster.addMultipleTargetTopics([...topics])
      await this.#cluster.refreshMetadataIfNecessary()
    } catch (error) {
      if (errorType(error) !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error
      throw new kafkajs.KafkaJSError(`there is no topic ${topics.join(' or ')}; \`fleetstream migrate\` creates it`)
    }
    return this.#cluster
  }

  async admin(): Promise<Admin> {
    this.#admin ??= this.kafka.admin()
    await this.#admin.connect()
    return this.#admin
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
  #session: KafkaSession | undefined

  constructor(settings: KafkaSettings) {
    this.settings = settings
    this.server = `Kafka at ${settings.KAFKA_BROKERS.join(',')}`
  }

  /** `work` may run many times. An error that will not pass becomes a `Failure` that keeps its `errorType`. */
  async use<Result>(patience: Patience, work: (session: KafkaSession) => Promise<Result>): Promise<Result> {
    const interrupt = (): void => this.close()
    patience.signal.addEventListener('abort', interrupt)
    try {
      return await waitOut(this.server, patience, isTransient, () => this.#attempt(work))
    } catch (error) {
      if (!(rootCause(error) instanceof kafkajs.KafkaJSError)) throw error
      throw new Failure(`${this.server} refused a request: ${messageOf(rootCause(error))}`, { cause: error })
    } finally {
      patience.signal.removeEventListener('abort', interrupt)
    }
  }

  async #attempt<Result>(work: (session: KafkaSession) => Promise<Result>): Promise<Result> {
    this.#session ??= new KafkaSession(this.settings)
    const session = this.#session
    try {
      return await work(session)
    } catch (error) {
      if (isTransient(error) && this.#session === session) this.close()
      throw error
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
