import { existsSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { runToEnd } from './logged-run.ts'
import { javaWith } from './packages.ts'
import { LOOPBACK, randomPort } from './ports.ts'
import { Server, writePrivateFiles } from './server.ts'
import { sharedFile, versions } from './shared-files.ts'
import type { Program } from './tether.ts'

// Any 16 bytes will do: the id only has to be the same for the brokers of a cluster.
export const CLUSTER_ID = Buffer.from('fleetstream-kraft').toString('base64url', 0, 16)

export const READY_LINE = 'Kafka Server started'

/** Leaves out Java's optimising compiler, which costs more than it gains in a short run. */
export const SHORT_RUN = '-XX:TieredStopAtLevel=1'

const JAVA_OPTIONS = [
  '-Xms256m',
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
  '-Dorg.slf4j.simpleLogger.showDateTime=true',
  "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSZ",
]

export interface KafkaOptions {
  /** The size of the cluster, 1 by default. Every broker is a controller too. */
  brokers?: number
  /** The first broker's ports. All others are random. */
  port?: number
  controllerPort?: number
  /** More listeners on each broker, by name, such as `{ SECURE: 'SASL_SSL' }`. */
  listeners?: Record<string, 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL'>
  /** More broker properties. They override the launcher's. */
  properties?: Record<string, string | number | boolean>
  /** More arguments for formatting the storage, such as `--add-scram`. */
  formatArgs?: string[]
  javaOptions?: string[]
}

export type KafkaBroker = Server & BrokerAddress

export interface BrokerAddress {
  nodeId: number
  /** `host:port` of the plain listener. */
  address: string
  /** `host:port` of each listener, by name. */
  listeners: Record<string, string>
}

/** The ports of one broker, by listener name. */
type Ports = Record<string, number> & { PLAINTEXT: number; CONTROLLER: number }

/** Fetches, configures and formats the brokers of one cluster, with their data under `dir`. Start them together. */
export async function prepareKafka(dir: string, options: KafkaOptions = {}): Promise<KafkaBroker[]> {
  const java = await javaWith(`Kafka ${versions.KAFKA_VERSION}`, [
    ['org.apache.kafka', 'kafka_2.13', versions.KAFKA_VERSION],
    ['org.slf4j', 'slf4j-simple', versions.SLF4J_VERSION],
  ])
  const brokers = await configureKafka(dir, options)
  return Promise.all(
    brokers.map(async ({ dir: brokerDir, ports, properties, ...address }) => {
      if (!existsSync(join(brokerDir, 'data'))) await format(java, brokerDir, properties, options.formatArgs ?? [])
      const server = new Server({
        name: brokers.length > 1 ? `Kafka broker ${address.nodeId}` : 'Kafka',
        program: withArgs(java, ...(options.javaOptions ?? []), 'kafka.Kafka', 'server.properties'),
        dir: brokerDir,
        ports,
        readyLine: READY_LINE,
      })
      return Object.assign(server, address)
    }),
  )
}

/** Writes server.properties into a folder for each broker to run in. */
export async function configureKafka(
  dir: string,
  options: KafkaOptions,
): Promise<(BrokerAddress & { dir: string; ports: number[]; properties: string })[]> {
  const cluster = await Promise.all(Array.from({ length: options.brokers ?? 1 }, (_, i) => choosePorts(i, options)))
  return Promise.all(
    cluster.map(async (ports, index) => {
      const nodeId = index + 1
      const brokerDir = join(dir, `broker-${nodeId}`)
      const listeners = Object.fromEntries(Object.entries(ports).map(([name, port]) => [name, `${LOOPBACK}:${port}`]))
      const properties = brokerProperties(nodeId, listeners, cluster, options)
      await writePrivateFiles(brokerDir, { 'server.properties': properties })
      const address = `${LOOPBACK}:${ports.PLAINTEXT}`
      return { nodeId, address, listeners, dir: brokerDir, ports: Object.values(ports), properties }
    }),
  )
}

function withArgs(java: Program, ...args: string[]): Program {
  return { ...java, args: [...java.args, ...JAVA_OPTIONS, ...args] }
}

async function choosePorts(index: number, options: KafkaOptions): Promise<Ports> {
  const wanted = index === 0 ? options : {}
  const ports: Ports = {
    PLAINTEXT: wanted.port ?? (await randomPort()),
    CONTROLLER: wanted.controllerPort ?? (await randomPort()),
  }
  for (const name of Object.keys(options.listeners ?? {})) ports[name] = await randomPort()
  return ports
}

function brokerProperties(
  nodeId: number,
  listeners: Record<string, string>,
  cluster: Ports[],
  options: KafkaOptions,
): string {
  const protocols = { PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...options.listeners }
  const urls = Object.entries(listeners).map(([name, address]) => `${name}://${address}`)
  const replicas = Math.min(cluster.length, 3)
  const inSync = Math.max(replicas - 1, 1)
  const properties = {
    'process.roles': 'broker,controller',
    'node.id': nodeId,
    'controller.quorum.voters': cluster.map((ports, index) => `${index + 1}@${LOOPBACK}:${ports.CONTROLLER}`),
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'PLAINTEXT',
    listeners: urls,
    'advertised.listeners': urls,
    'listener.security.protocol.map': Object.entries(protocols).map((pair) => pair.join(':')),
    'log.dirs': 'data',
    'default.replication.factor': replicas,
    'min.insync.replicas': inSync,
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSync,
    // The default would take a quarter of the heap.
    'log.cleaner.dedupe.buffer.size': 16 * 1024 * 1024,
    // A broker is let in at a heartbeat, and after a crash only when its old session has run out.
    'broker.heartbeat.interval.ms': 250,
    'broker.session.timeout.ms': 4000,
    ...options.properties,
  }
  const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`)
  return sharedFile('kafka.properties') + lines.join('')
}

/** Formats another folder and renames it, so that an interrupted first start leaves no half-made storage. */
async function format(java: Program, dir: string, properties: string, extraArgs: string[]): Promise<void> {
  await rm(join(dir, 'formatting'), { recursive: true, force: true })
  await writePrivateFiles(dir, { 'format.properties': `${properties}log.dirs=formatting\n` })
  const args = ['kafka.tools.StorageTool', 'format', '-t', CLUSTER_ID, '-c', 'format.properties', ...extraArgs]
  await runToEnd("Kafka's storage could not be formatted", withArgs(java, SHORT_RUN, ...args), {
    cwd: dir,
    logFile: join(dir, 'server.log'),
  })
  await rename(join(dir, 'formatting'), join(dir, 'data'))
  await rm(join(dir, 'format.properties'))
}
