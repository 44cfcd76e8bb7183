import { readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { LOOPBACK, randomPort } from '../../compose/launcher/ports.ts'
import type { Program } from '../../compose/launcher/tether.ts'
import { createTopics } from '../../runtime/kafka/topics.ts'
import type { Contender, Lane } from '../contender.ts'

/** Go collects garbage a quarter as often as it would, which saves each of these programs CPU. */
const GO_SETTINGS = { GOGC: '400' }

/** A file of this folder, with each `{{NAME}}` filled in. */
function filledIn(file: string, { rig, name }: Lane): string {
  const { mosquitto, clickhouse, env } = rig.servers
  const values: Record<string, string | number> = {
    RUN: name,
    MQTT: `${LOOPBACK}:${mosquitto.port}`,
    KAFKA: env.KAFKA_BROKERS,
    CLICKHOUSE_HOST: LOOPBACK,
    CLICKHOUSE_PORT: clickhouse.nativePort,
    CLICKHOUSE_USER: clickhouse.user,
    CLICKHOUSE_PASSWORD: clickhouse.password,
  }
  const template = readFileSync(new URL(file, import.meta.url), 'utf8')
  return template.replace(/{{([A-Z_]+)}}/g, (_, key: string) => `${values[key]}`)
}

async function runSql(file: string, lane: Lane): Promise<void> {
  for (const statement of filledIn(file, lane).split(/;\n/)) if (statement.trim()) await lane.rig.execute(statement)
}

/** The command, with the path of its settings as the last argument. */
async function configured(lane: Lane, file: string, command: string, ...args: string[]): Promise<Program> {
  const path = join(lane.rig.dir, file)
  await writeFile(path, filledIn(file, lane), { mode: 0o600 })
  return { command, args: [...args, path], env: GO_SETTINGS }
}

function peer(name: string, needs: string[], programs: Contender['prepare']): Contender {
  return {
    name,
    needs,
    filters: ['sys/#'],
    async prepare(lane) {
      const topic = { name: `${lane.name}.raw`, partitions: lane.partitions, config: {} }
      await createTopics(lane.rig.kafka, [topic], lane.rig.patience)
      await runSql('table.sql', lane)
      return programs(lane)
    },
    source: (lane) => ({ stored: 'poses', rows: `${lane.name}.poses FINAL` }),
  }
}

const telegraf = (lane: Lane): Promise<Program> => configured(lane, 'telegraf.conf', 'telegraf', '--config')

export const telegrafAlone = peer('Telegraf', ['telegraf'], async (lane) => ({ telegraf: await telegraf(lane) }))

export const peers: readonly Contender[] = [
  peer("Telegraf, ClickHouse's Kafka engine", ['telegraf'], async (lane) => {
    await runSql('kafka-engine.sql', lane)
    return { telegraf: await telegraf(lane) }
  }),
  peer('Telegraf, clickhouse_sinker', ['telegraf', 'clickhouse_sinker'], async (lane) => {
    const metrics = ['--http-host', LOOPBACK, '--http-port', `${await randomPort()}`]
    const sinker = await configured(lane, 'sinker.json.in', 'clickhouse_sinker', ...metrics, '--local-cfg-file')
    return { telegraf: await telegraf(lane), sinker }
  }),
  peer('Bento, Bento', ['bento'], async (lane) => ({
    bridge: await configured(lane, 'bento-bridge.yaml', 'bento', '--config'),
    sink: await configured(lane, 'bento-sink.yaml', 'bento', '--config'),
  })),
]
