import { setTimeout as sleep } from 'node:timers/promises'
import { table } from '../../docs/generate/markdown.ts'
import { Failure } from '../../runtime/errors.ts'
import { MESSAGES_PER_ROBOT_SECOND } from '../../simulator/fleet.ts'
import type { Contender, Lane } from '../contender.ts'
import { BYTES, bytesPerMessage } from '../disk.ts'
import { type Measured, type Timed, timed, untilStored, withBacklog } from '../drain.ts'
import { inOneProcess, inThreeProcesses } from '../fleetstream.ts'
import { Load, paced, packetOf, publish } from '../load.ts'
import { figure, type Summary, summarise } from '../report.ts'
import { type Rig, withRig } from '../rig.ts'
import type { Options, Suite } from '../suite.ts'
import { jsonPose, moments, workloads } from '../workloads.ts'
import { BACKLOG, warmUp } from './pipelines.ts'

const SECONDS = 15
const LOOK_MS = 25
const GRACE_MS = 20_000

/** Starts the pipeline with nothing to do, and starts its clock when it is ready. */
function whenReady<Result>(
  rig: Rig,
  contender: Contender,
  { partitions }: Options,
  work: (processes: Timed, lane: Lane) => Promise<Result>,
): Promise<Result> {
  return withBacklog(rig, { contender, load: new Load([]), partitions }, (lane, programs) =>
    timed(rig, programs, async (processes) => {
      await processes.ready()
      processes.restartClock()
      return work(processes, lane)
    }),
  )
}

/** Poses whose `device_ts` is the moment when they are taken from here. */
function* timelyPoses(count: number, perChunk: number): Generator<Buffer> {
  const packets: Buffer[] = []
  let index = 0
  for (const moment of moments(count, BACKLOG.robots)) {
    packets.push(packetOf(jsonPose({ ...moment, time: Date.now() }), index++, 1))
    if (packets.length === perChunk) yield Buffer.concat(packets.splice(0))
  }
}

/** Notes when each insert was first seen by a query, until all rows are there. One sink inserts in order. */
async function watchInserts({ rig, name }: Lane, count: number): Promise<{ seenAt: number; newest: number }[]> {
  const sightings = [{ seenAt: 0, newest: 0 }]
  for (const deadline = Date.now() + 1000 * SECONDS + GRACE_MS; Date.now() < deadline; await sleep(LOOK_MS)) {
    const [rows = 0, newest = 0] = await rig.numbers(
      `SELECT count(), toUnixTimestamp64Milli(max(inserted_at)) FROM ${name}.stored_telemetry`,
    )
    if (newest !== sightings.at(-1)?.newest) sightings.push({ seenAt: Date.now(), newest })
    if (rows >= count) return sightings
  }
  throw new Failure('The pipeline did not keep up.')
}

export interface Live {
  readonly perSecond: number
  /** Of the pipeline's process, in percent of a core. */
  readonly cpu: number
  readonly latencyMs?: { readonly median: number; readonly p99: number; readonly most: number }
}

async function atRate(processes: Timed, lane: Lane, perSecond: number): Promise<Live> {
  const cpu = (): number => {
    const { pipelineCpu, seconds } = processes.measure(0)
    return (100 * (pipelineCpu.run ?? 0)) / seconds
  }
  if (perSecond === 0) return sleep(1000 * SECONDS).then(() => ({ perSecond, cpu: cpu() }))
  const count = perSecond * SECONDS
  const perChunk = Math.ceil(perSecond / 1000)
  const chunks = paced(timelyPoses(count, perChunk), (1000 * perChunk) / perSecond)
  const [sightings] = await Promise.all([watchInserts(lane, count), publish(lane.rig, chunks, count)])
  const used = cpu()
  const [rows, median = 0, p99 = 0, most = 0] = await lane.rig.numbers(`
    WITH indexOf([${sightings.map(({ newest }) => newest)}] AS inserts,
        arrayFirst(one -> one >= toUnixTimestamp64Milli(inserted_at), inserts)) AS sighting,
      [${sightings.map(({ seenAt }) => seenAt)}][sighting] - toUnixTimestamp64Milli(ts) AS ms
    SELECT count(), quantileExact(0.5)(ms), quantileExact(0.99)(ms), max(ms) FROM ${lane.name}.poses`)
  if (rows !== count) throw new Failure(`poses holds ${rows} rows, not ${count}.`)
  return { perSecond, cpu: used, latencyMs: { median, p99, most } }
}

export const live: Suite<Live[]> = {
  about: '`fleetstream run` at steady rates: its CPU, and the time from publishing a pose until a query sees it',
  run: (options) =>
    withRig(options.signal, async (rig) => {
      await warmUp(rig, options)
      const results: Live[] = []
      for (const rate of [0, 10, 10_000].filter((one) => options.only.test(`${one}`))) {
        results.push(await whenReady(rig, inOneProcess, options, (processes, lane) => atRate(processes, lane, rate)))
      }
      return results
    }),
  show(results) {
    const rows = results.map(({ perSecond, cpu, latencyMs }) => [
      figure(perSecond),
      `${cpu.toFixed(1)}%`,
      ...(latencyMs ? Object.values(latencyMs).map(figure) : ['', '', '']),
    ])
    return table(['Messages/s', 'Of a core', 'Median ms', 'p99 ms', 'Slowest ms'], rows)
  },
}

const MEASURED_FLEET = 10_000
const DAY_SECONDS = 86_400

export const sizing: Suite<Summary> = {
  about: 'The simulated fleet of 10,000 robots in real time, and other sizes calculated from it',
  async run(options) {
    const perSecond = Math.round(MEASURED_FLEET * MESSAGES_PER_ROBOT_SECOND)
    const perChunk = Math.ceil(perSecond / 1000)
    const load = new Load(workloads.fleet.messages(2 * SECONDS * perSecond, MEASURED_FLEET), { perChunk })
    const measure = async (processes: Timed, lane: Lane): Promise<Measured> => {
      await publish(lane.rig, paced(load.chunks, (1000 * perChunk) / perSecond), load.messages)
      const measured = await untilStored(processes, inThreeProcesses, lane, load)
      return { ...measured, extra: await bytesPerMessage(lane, load.messages) }
    }
    return withRig(options.signal, async (rig) => {
      await warmUp(rig, options)
      return summarise('fleet', [await whenReady(rig, inThreeProcesses, options, measure)])
    })
  },
  show({ pipelineMicros, serverMicros, extra }) {
    const fleets = [1000, MEASURED_FLEET, 100_000]
    const row = (name: string, perMessage: number): string[] => [
      name,
      ...fleets.map((robots) => figure(Number((robots * MESSAGES_PER_ROBOT_SECOND * perMessage).toPrecision(2)))),
    ]
    const gigabytes = (name: string): number => ((extra[name] ?? 0) * DAY_SECONDS) / 1e9
    const heading = (robots: number): string =>
      `${figure(robots)} (${robots === MEASURED_FLEET ? 'measured' : 'calculated'})`
    return table(
      ['Robots', ...fleets.map(heading)],
      [
        ['Messages/s', ...fleets.map((robots) => figure(robots * MESSAGES_PER_ROBOT_SECOND))],
        ...Object.entries({ ...pipelineMicros, ...serverMicros }).map(([name, micros]) =>
          row(`Cores: ${name}`, micros / 1e6),
        ),
        row('GB a day: raw topic', gigabytes(BYTES.raw)),
        row('GB a day: other topics', gigabytes(BYTES.derived)),
        row('GB a day: ClickHouse', gigabytes(BYTES.clickhouse)),
      ],
    )
  },
}
