import { rename, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { Option } from 'commander'
import { claimDataDir, launch, USUAL_PORTS, USUAL_WEBSOCKET_PORT, type Wanted } from '../../compose/launcher/launch.ts'
import { consolePortSetting, runConsole } from '../../console/service.ts'
import { clickhouseAccessSettings } from '../../runtime/clickhouse.ts'
import { DEV_DATA_DIR, ENV_FILE_NAME } from '../../runtime/env-file.ts'
import { expectStages } from '../../runtime/health.ts'
import { kafkaAccessSettings } from '../../runtime/kafka/settings.ts'
import { monitoringSettings, serveMonitoring } from '../../runtime/monitoring.ts'
import { mqttAccessSettings } from '../../runtime/mqtt.ts'
import { readSettings } from '../../runtime/settings.ts'
import { aborted, runTogether, type Service, shutdownSignal } from '../../runtime/shutdown.ts'
import { type Define, useSettings } from '../command.ts'
import { besideEnroll, devEnrollSettings, enrollEnv } from '../dev/enroll.ts'
import { runPipeline, simulateFleet } from '../dev/pipeline.ts'
import { reportRows, welcome } from '../dev/screen.ts'
import { protocolsOf } from '../protocols.ts'
import { pipelineSettings } from '../stages.ts'

interface Options {
  simulate?: boolean
  enroll?: boolean
  serversOnly?: boolean
  randomPorts?: boolean
  dataDir: string
}

function wantedServers({ randomPorts, enroll }: Options): Required<Wanted> {
  const servers = randomPorts ? { mosquitto: {}, kafka: {}, clickhouse: {} } : USUAL_PORTS
  const accounts = enroll ? { websocketPort: randomPorts ? undefined : USUAL_WEBSOCKET_PORT } : undefined
  return { ...servers, mosquitto: { ...servers.mosquitto, accounts } }
}

// Addresses and logins are those of the servers that it starts, whatever the environment says.
const addressSettings = {
  ...mqttAccessSettings,
  ...kafkaAccessSettings,
  ...clickhouseAccessSettings,
}
const stageSettings = Object.fromEntries(
  Object.entries(pipelineSettings).filter(([name]) => !(name in addressSettings)),
) as Omit<typeof pipelineSettings, keyof typeof addressSettings>

/** By a rename, since other programs take the file as the sign that all is ready. */
async function writeEnvFile(file: string, values: Record<string, string>): Promise<void> {
  const lines = Object.entries(values).map(([name, value]) => `${name}=${value}\n`)
  await writeFile(`${file}.partial`, lines.join(''), { mode: 0o600 })
  await rename(`${file}.partial`, file)
}

/** Reports the failure and exits, without waiting for the other servers' downloads. */
function abandon(error: unknown): never {
  setImmediate(() => process.exit())
  throw error
}

export const define: Define = (command) => {
  command
    .description(
      'Start Mosquitto, Kafka, ClickHouse and every stage on this machine, on loopback and without Docker. ' +
        `When all is ready, the addresses are in ${ENV_FILE_NAME} in the data folder. Ctrl-C stops everything.`,
    )
    .addOption(new Option('--simulate', 'add a simulated fleet').conflicts('serversOnly'))
    .option('--enroll', 'turn anonymous MQTT off, and run `fleetstream enroll` with generated keys')
    .option('--servers-only', 'start no stage, and create no topic or table')
    .option('--random-ports', 'avoid the usual ports (1883, 9092, 9093, 8123, 9000, 9001, 8420 and 8421)')
    .option('--data-dir <folder>', 'where the servers keep their data and logs', DEV_DATA_DIR)
  const ownSettings = useSettings(command, {
    ...stageSettings,
    ...monitoringSettings,
    ...consolePortSetting,
    ...devEnrollSettings,
  })

  command.action(async (options: Options) => {
    const own = ownSettings()
    const protocols = await protocolsOf(own)
    const dataDir = resolve(options.dataDir)
    const envFile = join(dataDir, ENV_FILE_NAME)
    await claimDataDir(dataDir)
    await rm(envFile, { force: true })
    expectStages()
    await serveMonitoring(own)

    // Until they are up a signal simply ends this process, and the servers and downloads end with it.
    console.error('Starting Mosquitto, Kafka and ClickHouse')
    const servers = await launch(dataDir, wantedServers(options)).catch(abandon)
    const generated = options.enroll ? await enrollEnv(dataDir, own, servers.mosquitto) : undefined
    const settings = {
      ...own,
      ...readSettings(addressSettings, { ...servers.env }),
      ...(generated && { MQTT_CLIENT_ID: generated.MQTT_CLIENT_ID }),
      ...(options.randomPorts && { CONSOLE_PORT: 0, ENROLL_PORT: 0 }),
    }

    const watchServers: Service = async (signal) => {
      const failure = await Promise.race([servers.died, aborted(signal)])
      if (failure) throw failure
    }
    const announce = async (signal: AbortSignal, ENROLL_URL?: string): Promise<void> => {
      const { CLICKHOUSE_DATABASE, TOPIC_PREFIX } = settings
      // A replay that lacked the mappings would undo them.
      const mappings = own.MAPPINGS_FILE && { MAPPINGS_FILE: resolve(own.MAPPINGS_FILE) }
      const enrolling = ENROLL_URL && { ENROLL_URL, ...generated }
      await writeEnvFile(envFile, { ...servers.env, CLICKHOUSE_DATABASE, TOPIC_PREFIX, ...mappings, ...enrolling })
      console.log(welcome(settings, envFile, { ...options, enrollUrl: ENROLL_URL }))
      const services: Service[] = [options.serversOnly ? aborted : (stop) => reportRows(settings, stop)]
      if (!options.serversOnly) services.push((stop) => runConsole(settings, stop))
      if (options.simulate) services.push((stop) => simulateFleet(settings, stop))
      await runTogether(services, signal)
    }
    const whenReady: Service = generated ? besideEnroll(settings, generated, announce) : announce
    const work: Service = options.serversOnly
      ? whenReady
      : (signal) => runPipeline(settings, protocols, whenReady, signal)
    try {
      await runTogether([watchServers, work], shutdownSignal())
    } finally {
      await rm(envFile, { force: true })
      await servers.stop()
    }
    console.log(`Stopped. The data stays in ${dataDir}.`)
  })
}
