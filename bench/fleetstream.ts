import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runToEnd } from '../compose/launcher/logged-run.ts'
import type { Program } from '../compose/launcher/tether.ts'
import { builtInProtocols } from '../processors/protocols.ts'
import { tables } from '../proto/records/index.ts'
import { storageName } from '../sinks/schema/storage.ts'
import type { Contender, Lane } from './contender.ts'

const MAIN = fileURLToPath(new URL('../cli/main.js', import.meta.url))

export const STAGES = ['bridge', 'process', 'sink']

export function command(args: string[], env: Record<string, string> = {}): Program {
  const profile = process.env.BENCH_PROFILE_DIR
  const NODE_OPTIONS = `--cpu-prof --cpu-prof-dir="${profile}" --cpu-prof-name=${args[0]}.cpuprofile`
  // As users start it, with the flags of its first line.
  return { command: MAIN, args, env: profile ? { ...env, NODE_OPTIONS } : env }
}

/** Only where things are, so every other setting has its default or comes from the environment. */
export function settingsFor({ rig, name, partitions }: Lane): Record<string, string> {
  const own = { TOPIC_PREFIX: name, CLICKHOUSE_DATABASE: name, MQTT_CLIENT_ID: name }
  return { ...rig.servers.env, ...own, KAFKA_PARTITIONS: `${partitions}` }
}

export async function migrate(lane: Lane): Promise<void> {
  const options = { cwd: lane.rig.dir, logFile: join(lane.rig.dir, 'migrate.log') }
  await runToEnd('The migration failed', command(['migrate'], settingsFor(lane)), options)
}

/** Our pipeline, as one process for each of these commands. */
export function fleetstream(name: string, commands: readonly string[], env: Record<string, string> = {}): Contender {
  return {
    name,
    needs: [],
    filters: builtInProtocols.flatMap(({ filters }) => filters),
    async prepare(lane) {
      await migrate(lane)
      return Object.fromEntries(commands.map((one) => [one, command([one], { ...settingsFor(lane), ...env })]))
    },
    source(lane, view) {
      const table = tables.find(({ views }) => views.some((one) => one.name === view))
      return { stored: storageName(table?.name ?? view), rows: `${lane.name}.${view}` }
    },
  }
}

export const inOneProcess = fleetstream('fleetstream run', ['run'])
export const inThreeProcesses = fleetstream('fleetstream bridge, process, sink', STAGES)
