// Times replay and audit against the live stages, on the same raw records.
import { setTimeout as sleep } from 'node:timers/promises'
import { Command } from 'commander'
import { checked } from '../cli/command.ts'
import { groupName, topicName } from '../proto/topics.ts'
import { clickhouseSettings, withDatabase } from '../runtime/clickhouse.ts'
import { groupProgress } from '../runtime/kafka/progress.ts'
import { integer } from '../runtime/parsers.ts'
import { readSettings } from '../runtime/settings.ts'
import { shutdownSignal } from '../runtime/shutdown.ts'
import { refreshHours } from '../sinks/hours/refresh.ts'
import type { Lane } from './contender.ts'
import { type Measured, timed, untilStored, withBacklog } from './drain.ts'
import { command, fleetstream, settingsFor } from './fleetstream.ts'
import { Load } from './load.ts'
import { type Summary, summarise, summaryTable } from './report.ts'
import { type Rig, withRig } from './rig.ts'
import { sum } from './statistics.ts'
import { cpuMeter, cpuSeconds, megabytes } from './usage.ts'
import { workloads } from './workloads.ts'

const SAMPLE_MS = 20
const stages = fleetstream('Live decode and sink', ['bridge'])

/** A process's figures go with it, so they are sampled until it ends. */
async function timeCommand(
  lane: Lane,
  args: string[],
  messages: number,
  beside: Record<string, number>,
): Promise<Measured> {
  const [name = ''] = args
  const [serverCpu, besideCpu, began] = [cpuMeter(lane.rig.pids), cpuMeter(beside), performance.now()]
  const run = lane.rig.start(name, command(args, settingsFor(lane)))
  let [cpu, peak] = [0, 0]
  while (run.running) {
    cpu = cpuSeconds(run.child.pid ?? 0)
    peak = megabytes(run.child.pid ?? 0, 'peak') || peak
    await sleep(SAMPLE_MS)
  }
  if (run.child.exitCode !== 0) throw await run.failure(`${name} failed`)
  const seconds = (performance.now() - began) / 1000
  const pipelineCpu = { [name]: cpu, ...besideCpu() }
  return { messages, seconds, pipelineCpu, serverCpu: serverCpu(), peakMegabytes: { [name]: peak } }
}

async function rawShare({ rig, name }: Lane, messages: number): Promise<number> {
  const partitions = await groupProgress(rig.kafka, groupName(name, 'decode'), [topicName(name, 'raw')], rig.patience)
  return sum(partitions.map(({ end }) => end)) / messages
}

function round(rig: Rig, load: Load, partitions: number): Promise<Record<string, Measured>> {
  const { messages } = load
  return withBacklog(rig, { contender: stages, load, partitions }, async (lane, bridge) => {
    await timed(rig, bridge, (processes) => processes.until(() => rawShare(lane, messages)))
    const env = settingsFor(lane)
    const live = { decode: command(['process', '--only', 'decode'], env), sink: command(['sink'], env) }
    return timed(rig, live, async (processes) => {
      const sink = { sink: processes.pids.sink ?? 0 }
      const replay = ['replay', '--from', '1d']
      await untilStored(processes, stages, lane, load)
      // The sink does this a little later, and a replay before it returns.
      await withDatabase(readSettings(clickhouseSettings, env), (database) => refreshHours(database, rig.patience))
      const results: Record<string, Measured> = { [stages.name]: processes.measure(messages) }
      results.Audit = await timeCommand(lane, ['audit'], messages, {})
      results.Replay = await timeCommand(lane, replay, messages, sink)
      // What a decoder with other identities would have left.
      const table = `${lane.name}.${stages.source(lane, 'poses').stored}`
      await rig.execute(`INSERT INTO ${table} SELECT * REPLACE (bitNot(event_id) AS event_id) FROM ${table} FINAL`)
      results['Replay that removes a row for every record'] = await timeCommand(lane, replay, messages, sink)
      await untilStored(processes, stages, lane, load)
      return results
    })
  })
}

const count = (flag: string): ((text: string) => number) => checked(flag, integer(1, 1e9))
const { messages, robots, rounds, partitions } = new Command('npm run bench -- history')
  .option('--messages <n>', 'raw records', count('--messages'), 1_000_000)
  .option('--robots <n>', 'robots that sent them', count('--robots'), 1000)
  .option('--rounds <n>', 'runs, of which the median counts', count('--rounds'), 3)
  .option('--partitions <n>', 'partitions of each topic', count('--partitions'), 4)
  .parse()
  .opts<Record<'messages' | 'robots' | 'rounds' | 'partitions', number>>()

const load = new Load(workloads.json.messages(messages, robots))
const summaries = await withRig(shutdownSignal(), async (rig): Promise<Summary[]> => {
  const results: Record<string, Measured>[] = []
  while (results.length < rounds) results.push(await round(rig, load, partitions))
  return Object.keys(results[0] ?? {}).map((name) =>
    summarise(
      name,
      results.flatMap((one) => one[name] ?? []),
    ),
  )
})
console.log(summaryTable('Work', summaries))
