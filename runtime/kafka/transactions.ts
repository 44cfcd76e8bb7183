import type { Broker } from 'kafkajs'
import type { Patience } from '../outage.ts'
import { pause } from '../shutdown.ts'
import { AT, ATTRIBUTE, checksum } from './batch-format.ts'
import { errorFromCode, findTransactionCoordinator, produce, type TransactionCoordinator } from './internals.ts'
import { askLeaders } from './leaders.ts'
import { errorType, type KafkaLink, type KafkaSession, REQUEST_TIMEOUT_MS } from './link.ts'
import type { Outbox } from './producer.ts'

/** Readers wait this long at most behind the open transaction of a writer that died and has no successor. */
const TRANSACTION_TIMEOUT_MS = 60_000
const BUSY_PAUSE_MS = 10
const SEQUENCES = 2 ** 31

/** Another writer has taken over, or the broker has given up on this one. */
const SUPERSEDED = new Set([
  'INVALID_PRODUCER_EPOCH',
  'INVALID_PRODUCER_ID_MAPPING',
  'INVALID_TXN_STATE',
  'OUT_OF_ORDER_SEQUENCE_NUMBER',
  'TRANSACTION_COORDINATOR_FENCED',
  'UNKNOWN_PRODUCER_ID',
])

/** The one writer of a partition number, in whichever topics. */
interface Writer {
  readonly transactionalId: string
  readonly producerId: string
  readonly producerEpoch: number
  /** The next one, by topic. */
  readonly sequences: Map<string, number>
}

/** The coordinator answers a commit before it has finished it, and refuses the next request until it has. */
async function whenFree<Answer>(signal: AbortSignal, request: () => Promise<Answer>): Promise<Answer> {
  for (;;) {
    signal.throwIfAborted()
    try {
      return await request()
    } catch (error) {
      if (errorType(error) !== 'CONCURRENT_TRANSACTIONS') throw error
    }
    await pause(BUSY_PAUSE_MS, signal)
  }
}

/** Like `Promise.all`, but it fails only after every request has ended. */
async function allEnded(requests: readonly Promise<void>[]): Promise<void> {
  await Promise.allSettled(requests)
  await Promise.all(requests)
}

function makeTransactional(batch: Buffer, topic: string, { producerId, producerEpoch, sequences }: Writer): Buffer {
  const sequence = sequences.get(topic) ?? 0
  sequences.set(topic, (sequence + batch.readInt32BE(AT.recordCount)) % SEQUENCES)
  batch.writeInt16BE(batch.readInt16BE(AT.attributes) | ATTRIBUTE.transactional, AT.attributes)
  batch.writeBigInt64BE(BigInt(producerId), AT.producerId)
  batch.writeInt16BE(producerEpoch, AT.producerEpoch)
  batch.writeInt32BE(sequence, AT.baseSequence)
  batch.writeUInt32BE(checksum(batch), AT.crc)
  return batch
}

/** Transactional writers, one id per partition number, that share one link's connections. */
export class PartitionTransactions {
  readonly #link: KafkaLink
  readonly #idPrefix: string
  readonly #writers = new Map<number, Writer>()
  readonly #coordinators = new WeakMap<KafkaSession, Map<string, TransactionCoordinator>>()

  constructor(link: KafkaLink, idPrefix: string) {
    this.#link = link
    this.#idPrefix = idPrefix
  }

  /** Fences every earlier writer of these partitions. Once it returns, their transactions have ended. */
  async takeOver(partitions: readonly number[], patience: Patience): Promise<void> {
    const fence = async (session: KafkaSession, partition: number): Promise<void> => {
      const transactionalId = `${this.#idPrefix}.${partition}`
      const coordinator = await this.#coordinator(session, transactionalId)
      const { producerId, producerEpoch } = await whenFree(patience.signal, () =>
        coordinator.initProducerId({ transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS }),
      )
      this.#writers.set(partition, { transactionalId, producerId, producerEpoch, sequences: new Map() })
    }
    // In turn: on a new cluster the first request creates Kafka's own topic, and all would fail until it has.
    for (const partition of partitions) await this.#link.use(patience, (session) => fence(session, partition))
  }

  /**
   * Writes each partition's records, of all the outboxes, as one transaction. False when any of them may have failed:
   * nothing is sent twice, so the caller must take over anew and read what was stored.
   */
  async commit(outboxes: readonly Outbox[], patience: Patience): Promise<boolean> {
    let attempts = 0
    try {
      return await this.#link.use(patience, async (session) => {
        if (attempts++ > 0) return false
        await session.cluster(outboxes.map(({ topic }) => topic.name))
        await allEnded([...this.#writers].map((owned) => this.#transact(session, ...owned, outboxes, patience.signal)))
        return true
      })
    } catch (error) {
      if (SUPERSEDED.has(errorType(error) ?? '')) return false
      throw error
    }
  }

  async #transact(
    session: KafkaSession,
    partition: number,
    writer: Writer,
    outboxes: readonly Outbox[],
    signal: AbortSignal,
  ): Promise<void> {
    const filled = outboxes.filter(({ batches }) => batches[partition]?.length)
    if (filled.length === 0) return
    const coordinator = await this.#coordinator(session, writer.transactionalId)
    const topics = filled.map(({ topic }) => ({ topic: topic.name, partitions: [partition] }))
    await whenFree(signal, () => coordinator.addPartitionsToTxn({ ...writer, topics }))
    const send = async (leader: Broker, batches: Parameters<typeof produce>[1]): Promise<void> => {
      const [result] = await produce(leader, batches, REQUEST_TIMEOUT_MS - 2000, writer.transactionalId)
      if (result?.errorCode) throw errorFromCode(result.errorCode)
    }
    for (const { topic, batches } of filled) {
      for (const batch of batches[partition] ?? []) {
        const bytes = makeTransactional(batch.finish(), topic.name, writer)
        await askLeaders(session, [{ topic: topic.name, partition, bytes }], send)
      }
    }
    await whenFree(signal, () => coordinator.endTxn({ ...writer, transactionResult: true }))
  }

  async #coordinator(session: KafkaSession, transactionalId: string): Promise<TransactionCoordinator> {
    const known = this.#coordinators.getOrInsertComputed(session, () => new Map())
    const coordinator =
      known.get(transactionalId) ?? (await findTransactionCoordinator(await session.cluster(), transactionalId))
    known.set(transactionalId, coordinator)
    return coordinator
  }
}
