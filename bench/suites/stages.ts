import { table } from '../../docs/generate/markdown.ts'
import { groupName, topicName } from '../../proto/topics.ts'
import { Failure } from '../../runtime/errors.ts'
import { groupProgress } from '../../runtime/kafka/progress.ts'
import type { Contender, Lane } from '../contender.ts'
import { type Measured, timed, untilStored, withBacklog } from '../drain.ts'
import { command, fleetstream, inThreeProcesses, settingsFor } from '../fleetstream.ts'
import { Load } from '../load.ts'
import { telegrafAlone } from '../peers/index.ts'
import { figure, interleave, type Summary, summaryTable, type Trial } from '../report.ts'
import { type Rig, withRig } from '../rig.ts'
import { sum } from '../statistics.ts'
import type { Suite } from '../suite.ts'
import { mapValues, megabytes } from '../usage.ts'
import { workloads } from '../workloads.ts'
import { BACKLOG, installed, warmUp } from './pipelines.ts'

const bridgeAlone = fleetstream('fleetstream bridge', ['bridge'])

/** How many records the raw topic holds, and how many of them are decoded. */
async function rawProgress({ rig, name }: Lane): Promise<{ bridged: number; decoded: number }> {
  const partitions = await groupProgress(rig.kafka, groupName(name, 'decode'), [topicName(name, 'raw')], rig.patience)
  return { bridged: sum(partitions.map(({ end }) => end)), decoded: sum(partitions.map(({ committed }) => committed)) }
}

/** Times a bridge until Kafka holds the backlog, and then goes on to `next`. */
function afterBridge(
  rig: Rig,
  backlog: { contender: Contender; load: Load; partitions: number },
  next: (bridged: Measured, lane: Lane) => Promise<Measured> = async (bridged) => bridged,
): Promise<Measured> {
  const { messages } = backlog.load
  return withBacklog(rig, backlog, async (lane, programs) => {
    const measured = await timed(rig, programs, async (processes) => {
      await processes.until(async () => (await rawProgress(lane)).bridged / messages)
      return processes.measure(messages)
    })
    const { bridged } = await rawProgress(lane)
    if (bridged !== messages) throw new Failure(`${backlog.contender.name} wrote ${bridged} of ${messages} messages.`)
    return next(measured, lane)
  })
}

export const bridges: Suite<Summary[]> = {
  about: 'The bridges alone take a backlog from MQTT to Kafka',
  async run({ messages = BACKLOG.messages, robots = BACKLOG.robots, rounds = BACKLOG.rounds, partitions, ...options }) {
    const load = new Load(workloads.json.messages(messages, robots))
    return withRig(options.signal, async (rig) => {
      await warmUp(rig, options)
      const trials = [bridgeAlone, telegrafAlone]
        .filter(installed)
        .map((contender): Trial => [contender.name, () => afterBridge(rig, { contender, load, partitions })])
      return interleave({ ...options, rounds }, trials)
    })
  },
  show: (summaries) => summaryTable('Bridge', summaries),
}

async function timeProcessors(lane: Lane, load: Load, instances: number): Promise<Measured> {
  const stage = (name: string): ReturnType<typeof command> => command([name], settingsFor(lane))
  const programs = Array.from({ length: instances }, (_, index) => [`process-${index + 1}`, stage('process')])
  const measured = await timed(lane.rig, Object.fromEntries(programs), async (processes) => {
    await processes.until(async () => (await rawProgress(lane)).decoded / load.messages)
    return processes.measure(load.messages)
  })
  await timed(lane.rig, { sink: stage('sink') }, (sink) => untilStored(sink, bridgeAlone, lane, load))
  return measured
}

export const scaling: Suite<Summary[]> = {
  about: 'One and two instances of `process` decode a raw topic that is already full',
  async run({ messages = 2_400_000, robots = BACKLOG.robots, rounds = 1, partitions, ...options }) {
    const load = new Load(workloads[options.workload].messages(messages, robots))
    const backlog = { contender: bridgeAlone, load, partitions }
    return withRig(options.signal, (rig) => {
      const trials = [1, 2].map(
        (count): Trial => [`${count}`, () => afterBridge(rig, backlog, (_, lane) => timeProcessors(lane, load, count))],
      )
      return interleave({ ...options, rounds }, trials)
    })
  },
  show: (summaries) => summaryTable('Instances', summaries),
}

export interface Memory {
  readonly perSecond: number
  /** By stage: its peak, and the most that it was seen to hold in each quarter of the run. */
  readonly stages: Record<string, Record<string, number> & { peak: number }>
}

const SAMPLE_MS = 200

export const memory: Suite<Memory> = {
  about: 'Resident memory of each stage while 6 million messages from 100,000 robots drain',
  async run({ messages = 6_000_000, robots = 100_000, partitions, ...options }) {
    const load = new Load(workloads[options.workload].messages(messages, robots))
    const backlog = { contender: inThreeProcesses, load, partitions }
    const samples: Record<string, number>[] = []
    const measured = await withRig(options.signal, (rig) =>
      withBacklog(rig, backlog, (lane, programs) =>
        timed(rig, programs, (processes) => {
          const sample = (): number => samples.push(mapValues(processes.pids, (pid) => megabytes(pid, 'now')))
          const sampler = setInterval(sample, SAMPLE_MS)
          return untilStored(processes, inThreeProcesses, lane, load).finally(() => clearInterval(sampler))
        }),
      ),
    )
    const quarter = (index: number): typeof samples =>
      samples.slice((index * samples.length) / 4, ((index + 1) * samples.length) / 4)
    const stages = mapValues(measured.peakMegabytes, (peak, name) => {
      const most = (index: number): number => Math.max(...quarter(index).map((sample) => sample[name] ?? 0))
      return { first: most(0), second: most(1), third: most(2), last: most(3), peak }
    })
    return { perSecond: messages / measured.seconds, stages }
  },
  show({ perSecond, stages }) {
    const rows = Object.entries(stages).map(([name, sizes]) => [name, ...Object.values(sizes).map(figure)])
    const header = ['MB', 'First quarter', 'Second', 'Third', 'Last', 'Peak']
    return `${table(header, rows)}\n\nThey drained at ${figure(perSecond)} messages/s.`
  },
}
