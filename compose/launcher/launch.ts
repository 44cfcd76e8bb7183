import { access, constants, mkdir, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { Failure, messageOf } from '../../runtime/errors.ts'
import { type ClickHouse, type ClickHouseOptions, prepareClickHouse } from './clickhouse.ts'
import { type KafkaBroker, type KafkaOptions, prepareKafka } from './kafka.ts'
import { tryLock } from './lock.ts'
import { type Mosquitto, type MosquittoOptions, prepareMosquitto } from './mosquitto.ts'
import { type Server, startAll } from './server.ts'

/** The servers to start, each with its options: `{}` for the defaults, which include random ports. */
export interface Wanted {
  mosquitto?: MosquittoOptions
  kafka?: KafkaOptions
  clickhouse?: ClickHouseOptions
}

export interface Addresses {
  MQTT_URL: string
  KAFKA_BROKERS: string
  CLICKHOUSE_URL: string
}

/** Those of `All` that `W` asks for. */
export type AskedFor<W extends Wanted, All> = Pick<All, keyof W & keyof All>

interface Handles {
  mosquitto: Mosquitto
  kafka: KafkaBroker[]
  clickhouse: ClickHouse
}

export type Launched<W extends Wanted> = AskedFor<W, Handles> & {
  /** The settings that lead to these servers. */
  env: keyof Wanted extends keyof W ? Addresses : Partial<Addresses>
  /** Resolves, to the error to show, when one of them ends without having been told to. */
  died: Promise<Failure>
  stop(): Promise<unknown>
  /** Quicker than `stop`, for data that is thrown away. */
  kill(): Promise<unknown>
}

export const USUAL_PORTS = {
  mosquitto: { port: 1883 },
  kafka: { port: 9092, controllerPort: 9093 },
  clickhouse: { httpPort: 8123, nativePort: 9000 },
} satisfies Wanted
export const USUAL_WEBSOCKET_PORT = 9001

/** The settings that lead to these servers. */
export function addressesOf(
  mosquitto?: { url: string },
  kafka?: { address: string }[],
  clickhouse?: { url: string },
): Partial<Addresses> {
  return {
    ...(mosquitto && { MQTT_URL: mosquitto.url }),
    ...(kafka && { KAFKA_BROKERS: kafka.map((broker) => broker.address).join(',') }),
    ...(clickhouse && { CLICKHOUSE_URL: clickhouse.url }),
  }
}

/** Starts servers on loopback, with their data under `dataDir`, and waits until they are ready. */
export async function launch<W extends Wanted>(dataDir: string, wanted: W): Promise<Launched<W>> {
  const [mosquitto, kafka, clickhouse] = await Promise.all([
    wanted.mosquitto && prepareMosquitto(join(dataDir, 'mosquitto'), wanted.mosquitto),
    wanted.kafka && prepareKafka(join(dataDir, 'kafka'), wanted.kafka),
    wanted.clickhouse && prepareClickHouse(join(dataDir, 'clickhouse'), wanted.clickhouse),
  ])
  const servers: Server[] = [mosquitto, kafka, clickhouse].flat().filter((server) => server !== undefined)
  await startAll(servers)
  const launched = {
    mosquitto,
    kafka,
    clickhouse,
    env: addressesOf(mosquitto, kafka, clickhouse),
    died: Promise.race(servers.map((server) => server.died)),
    stop: () => Promise.all(servers.map((server) => server.stop())),
    kill: () => Promise.all(servers.map((server) => server.kill())),
  }
  return launched as unknown as Launched<W>
}

/** Makes the folder, and keeps other processes from claiming it for as long as this one lives. */
export async function claimDataDir(dataDir: string): Promise<void> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 })
    await access(dataDir, constants.W_OK)
  } catch (error) {
    throw new Failure(`${dataDir} cannot be the data folder (${messageOf(error)}): pass another --data-dir.`)
  }
  if (await tryLock(await realpath(dataDir))) return
  throw new Failure(`Another "fleetstream dev" is using ${dataDir}: stop it, or pass another --data-dir.`)
}
