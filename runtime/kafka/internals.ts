// The one place that reaches under kafkajs's public interface, which is why its version is pinned. kafkajs keeps
// connections, TLS, SASL, metadata and the group requests; record batches pass through it as opaque bytes.
import { createRequire } from 'node:module'
import type { Broker, Cluster, Kafka, KafkaJSProtocolError } from 'kafkajs'

const require = createRequire(import.meta.url)
const Encoder = require('kafkajs/src/protocol/encoder')
const Decoder = require('kafkajs/src/protocol/decoder')
const RequestQueue = require('kafkajs/src/network/requestQueue')
const fetchRequest = require('kafkajs/src/protocol/requests/fetch/v11/request')
const produceResponse = require('kafkajs/src/protocol/requests/produce/v7/response')

export const errorFromCode: (code: number) => KafkaJSProtocolError =
  require('kafkajs/src/protocol/error').createErrorFromCode

// As shipped, this re-arms a 1 ms timer for ever on every connection, with nothing to check.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheck.call(this)
}

export const READ_COMMITTED = 1

export function createCluster(kafka: Kafka, metadataMaxAge: number): Cluster {
  const key = Object.getOwnPropertySymbols(kafka).find(
    ({ description }) => description === 'private:Kafka:createCluster',
  )
  const create: (options: object) => Cluster = Reflect.get(kafka, key as symbol)
  return create({ metadataMaxAge, allowAutoTopicCreation: false, isolationLevel: READ_COMMITTED })
}

interface Membership {
  groupId: string
  memberId: string
}

/** The group requests that kafkajs has but does not declare. */
export interface Coordinator extends Broker {
  joinGroup(
    request: Membership & {
      sessionTimeout: number
      rebalanceTimeout: number
      groupProtocols: { name: string; metadata: Buffer }[]
    },
  ): Promise<{
    generationId: number
    leaderId: string
    memberId: string
    members: { memberId: string; memberMetadata: Buffer }[]
  }>
  syncGroup(
    request: Membership & { generationId: number; groupAssignment: { memberId: string; memberAssignment: Buffer }[] },
  ): Promise<{ memberAssignment: Buffer }>
  heartbeat(request: Membership & { groupGenerationId: number }): Promise<unknown>
  leaveGroup(request: Membership): Promise<unknown>
}

interface Transactor {
  transactionalId: string
  producerId: string
  producerEpoch: number
}

/** The transaction requests that kafkajs has but does not declare. */
export interface TransactionCoordinator {
  initProducerId(request: {
    transactionalId: string
    transactionTimeout: number
  }): Promise<Omit<Transactor, 'transactionalId'>>
  addPartitionsToTxn(request: Transactor & { topics: { topic: string; partitions: number[] }[] }): Promise<unknown>
  endTxn(request: Transactor & { transactionResult: boolean }): Promise<unknown>
}

export async function findTransactionCoordinator(cluster: Cluster, id: string): Promise<TransactionCoordinator> {
  const key = { groupId: id, coordinatorType: require('kafkajs/src/protocol/coordinatorTypes').TRANSACTION }
  return (await cluster.findGroupCoordinator(key)) as Broker & TransactionCoordinator
}

function send<Response>(broker: Broker, request: object, decode: (bytes: Buffer) => unknown): Promise<Response> {
  const response = { decode, parse: (decoded: unknown): unknown => decoded }
  return Reflect.get(broker, 'connectionPool').send({ request, response })
}

export interface TopicPartition {
  readonly topic: string
  readonly partition: number
}

const PRODUCE = { apiKey: 0, apiVersion: 7, apiName: 'Produce' }
const ALL_REPLICAS = -1

/** Sends at most one batch per partition, and returns each partition's error code. */
export async function produce(
  broker: Broker,
  batches: readonly (TopicPartition & { bytes: Buffer })[],
  timeoutMs: number,
  transactionalId: string | null = null,
): Promise<(TopicPartition & { errorCode: number })[]> {
  const topics = [...new Set(batches.map(({ topic }) => topic))]
  const encode = (): unknown => {
    const size = batches.reduce((sum, { bytes }) => sum + bytes.length, 0)
    const body = new Encoder(size).writeString(transactionalId).writeInt16(ALL_REPLICAS).writeInt32(timeoutMs)
    body.writeInt32(topics.length)
    for (const topic of topics) {
      const ofTopic = batches.filter((batch) => batch.topic === topic)
      body.writeString(topic).writeInt32(ofTopic.length)
      for (const { partition, bytes } of ofTopic) body.writeInt32(partition).writeBytes(bytes)
    }
    return body
  }
  type Response = { topics: { topicName: string; partitions: { partition: number; errorCode: number }[] }[] }
  const response = await send<Response>(broker, { ...PRODUCE, encode }, produceResponse.decode)
  return response.topics.flatMap(({ topicName, partitions }) =>
    partitions.map(({ partition, errorCode }) => ({ topic: topicName, partition, errorCode })),
  )
}

const DESCRIBE_LOG_DIRS = { apiKey: 35, apiVersion: 1, apiName: 'DescribeLogDirs' }

/** The size on this broker's disks of each of these partitions. Empty for a user who may not describe the cluster. */
export function partitionBytes(broker: Broker, partitions: readonly TopicPartition[]): Promise<number[]> {
  const encode = (): unknown => {
    const body = new Encoder().writeInt32(partitions.length)
    for (const { topic, partition } of partitions) body.writeString(topic).writeInt32(1).writeInt32(partition)
    return body
  }
  return send(broker, { ...DESCRIBE_LOG_DIRS, encode }, (response) => {
    const decoder = new Decoder(response)
    const sizes: number[] = []
    const readPartition = (): void => {
      const [, size] = [decoder.readInt32(), decoder.readInt64(), decoder.readInt64()] // number, size, offset lag
      const isBeingMoved = decoder.readBoolean()
      if (!isBeingMoved) sizes.push(Number(size))
    }
    const readTopic = (): unknown => [decoder.readString(), decoder.readArray(readPartition)]
    decoder.readInt32() // throttle time
    decoder.readArray(() => [decoder.readInt16(), decoder.readString(), decoder.readArray(readTopic)]) // error, folder
    return sizes
  })
}

export interface AbortedTransaction {
  readonly producerId: bigint
  readonly firstOffset: number
}

export interface FetchedBytes extends TopicPartition {
  readonly errorCode: number
  /** The offset after the last record that a reader may see. */
  readonly stableOffset: number
  readonly aborted: readonly AbortedTransaction[]
  readonly bytes: Buffer
}

export interface FetchLimits {
  readonly maxWaitTime: number
  readonly minBytes: number
  readonly maxBytes: number
}

function decodeFetch(response: Buffer): { clientSideThrottleTime: number; partitions: FetchedBytes[] } {
  const decoder = new Decoder(response)
  const readOffset = (): number => Number(decoder.readInt64())
  const clientSideThrottleTime: number = decoder.readInt32()
  const responseError: number = decoder.readInt16()
  if (responseError !== 0) throw errorFromCode(responseError)
  decoder.readInt32() // session id
  const partitions: FetchedBytes[][] = decoder.readArray(() => {
    const topic: string = decoder.readString()
    return decoder.readArray((): FetchedBytes => {
      const partition: number = decoder.readInt32()
      const errorCode: number = decoder.readInt16()
      const [, stableOffset] = [readOffset(), readOffset(), readOffset()] // high watermark, stable, log start
      const aborted = decoder.readArray(() => ({ producerId: decoder.readInt64(), firstOffset: readOffset() }))
      decoder.readInt32() // preferred read replica
      return { topic, partition, errorCode, stableOffset, aborted, bytes: decoder.readBytes() ?? Buffer.alloc(0) }
    })
  })
  return { clientSideThrottleTime, partitions: partitions.flat() }
}

/** The broker fills the response in the order of `positions`. */
export async function fetch(
  broker: Broker,
  positions: readonly (TopicPartition & { offset: number })[],
  limits: FetchLimits,
): Promise<FetchedBytes[]> {
  const topics = positions.map(({ topic, partition, offset }) => ({
    topic,
    partitions: [{ partition, fetchOffset: offset, maxBytes: limits.maxBytes }],
  }))
  const request = fetchRequest({ ...limits, replicaId: -1, isolationLevel: READ_COMMITTED, topics })
  return (await send<ReturnType<typeof decodeFetch>>(broker, request, decodeFetch)).partitions
}
