// The images of compose/compose.yaml, with the launcher's configuration. They use the host's network and its temporary
// folder, so that a test's own listeners and certificates work as they do with the launcher. That needs Docker on Linux.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { GenericContainer, getContainerRuntimeClient, type StartedTestContainer } from 'testcontainers'
import { parse } from 'yaml'
import { configureClickHouse } from '../../compose/launcher/clickhouse.ts'
import { CLUSTER_ID, configureKafka, type KafkaOptions, READY_LINE } from '../../compose/launcher/kafka.ts'
import { addressesOf, type Wanted } from '../../compose/launcher/launch.ts'
import { accepts } from '../../compose/launcher/lock.ts'
import { configureMosquitto } from '../../compose/launcher/mosquitto.ts'
import { LOOPBACK } from '../../compose/launcher/ports.ts'
import { sharedFile } from '../../compose/launcher/shared-files.ts'
import type { Controlled, ServerProvider, TestServers } from './servers-provider.ts'

const START_TIMEOUT_MS = 180_000
const { services } = parse(sharedFile('compose.yaml'), { merge: true })

interface Spec {
  service: keyof Wanted
  dir: string
  command: string[]
  env?: Record<string, string>
  port: number
  readyLine?: string
}

/** Starts a container, adds it to `started`, and waits until its server is ready. */
async function run(spec: Spec, started: StartedTestContainer[]): Promise<Controlled> {
  const { uid, gid } = userInfo()
  const own = await new GenericContainer(services[spec.service].image)
    .withNetworkMode('host')
    .withBindMounts([{ source: tmpdir(), target: tmpdir() }])
    .withUser(`${uid}:${gid}`)
    .withWorkingDir(spec.dir)
    .withEnvironment(spec.env ?? {})
    .withEntrypoint(['env'])
    .withCommand(spec.command)
    .start()
  started.push(own)
  // Testcontainers itself can neither send a signal nor start a stopped container.
  const container = (await getContainerRuntimeClient()).container.getById(own.getId())
  const state = async () => (await container.inspect()).State

  async function untilReady(): Promise<number> {
    for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(200)) {
      const { Running, StartedAt, Pid } = await state()
      const log = `${await container.logs({ stdout: true, stderr: true, since: Date.parse(StartedAt) / 1000 })}`
      if (!Running || Date.now() > deadline) throw new Error(`${spec.service} did not start:\n${log.slice(-2000)}`)
      if (log.includes(spec.readyLine ?? '') && (await accepts({ host: LOOPBACK, port: spec.port }))) return Pid
    }
  }

  async function end(signal: NodeJS.Signals): Promise<void> {
    await server.thaw()
    if ((await state()).Running) await container.kill({ signal })
    await container.wait()
  }

  const server = {
    pid: await untilReady(),
    stop: () => end('SIGTERM'),
    kill: () => end('SIGKILL'),
    freeze: () => container.pause(),
    async thaw(): Promise<void> {
      if ((await state()).Paused) await container.unpause()
    },
    async restart(): Promise<void> {
      await server.stop()
      await container.start()
      server.pid = await untilReady()
    },
  }
  return server
}

function kafkaSpec(dir: string, address: string, { formatArgs = [], javaOptions = [] }: KafkaOptions): Spec {
  const script = `/opt/kafka/bin/kafka-storage.sh format --ignore-formatted -t ${CLUSTER_ID} -c server.properties "$@" &&
    exec /opt/kafka/bin/kafka-server-start.sh server.properties`
  return {
    service: 'kafka',
    dir,
    command: ['sh', '-c', script, 'kafka', ...formatArgs],
    env: { LOG_DIR: join(dir, 'logs'), KAFKA_HEAP_OPTS: '-Xmx512m', KAFKA_OPTS: javaOptions.join(' ') },
    port: Number(address.split(':')[1]),
    readyLine: READY_LINE,
  }
}

export const testcontainersProvider: ServerProvider = {
  async start<W extends Wanted>(wanted: W): Promise<TestServers<W>> {
    const root = await mkdtemp(join(tmpdir(), 'fleetstream-test-'))
    const started: StartedTestContainer[] = []
    const launch = async <Address extends object>(address: Address, spec: Spec) =>
      Object.assign(await run(spec, started), address)

    const [mosquitto, kafka, clickhouse] = await Promise.all([
      wanted.mosquitto &&
        configureMosquitto(root, wanted.mosquitto).then((address) => {
          const command = ['mosquitto', '-c', 'mosquitto.conf']
          return launch(address, { service: 'mosquitto', dir: root, command, port: address.port })
        }),
      wanted.kafka &&
        configureKafka(root, wanted.kafka).then((brokers) =>
          Promise.all(brokers.map((one) => launch(one, kafkaSpec(one.dir, one.address, wanted.kafka ?? {})))),
        ),
      wanted.clickhouse &&
        configureClickHouse(root, wanted.clickhouse).then((address) => {
          const command = [
            'CLICKHOUSE_WATCHDOG_ENABLE=0',
            'clickhouse-server',
            '-C',
            'config.xml',
            '--',
            '--path=data/',
          ]
          return launch(address, { service: 'clickhouse', dir: root, command, port: address.httpPort })
        }),
    ])
    async function stop(): Promise<void> {
      await Promise.all(started.map((container) => container.stop({ timeout: 0 })))
      await rm(root, { recursive: true, force: true })
    }
    const env = addressesOf(mosquitto, kafka, clickhouse)
    return { mosquitto, kafka, clickhouse, env, stop } as unknown as TestServers<W>
  },
}
