import { COMPRESSIONS } from '../../runtime/kafka/compression.ts'
import { bytesPerMessage } from '../disk.ts'
import { drain, type Measured } from '../drain.ts'
import { fleetstream } from '../fleetstream.ts'
import { Load } from '../load.ts'
import { interleave, type Summary, summaryTable, type Trial } from '../report.ts'
import { type Rig, withRig } from '../rig.ts'
import type { Suite } from '../suite.ts'
import { TlsListeners } from '../tls.ts'
import { workloads } from '../workloads.ts'
import { BACKLOG, warmUp } from './pipelines.ts'

function drainAndWeigh(rig: Rig, load: Load, partitions: number, env: Record<string, string> = {}): Promise<Measured> {
  const contender = fleetstream('fleetstream run', ['run'], env)
  return drain(rig, contender, load, partitions, (lane) => bytesPerMessage(lane, load.messages))
}

export const messages: Suite<Summary[]> = {
  about: '`fleetstream run` drains a backlog of each kind of message',
  run: ({ robots = BACKLOG.robots, rounds = 1, ...options }) =>
    withRig(options.signal, async (rig) => {
      await warmUp(rig, options)
      const trials = Object.values(workloads).map(({ about, count, messages }): Trial => {
        const trial = async (): Promise<Measured> => {
          const load = new Load(messages(options.messages ?? count, robots))
          const measured = await drainAndWeigh(rig, load, options.partitions)
          return { ...measured, extra: { 'Payload bytes': load.payloadBytes / load.messages, ...measured.extra } }
        }
        return [about, trial]
      })
      return interleave({ ...options, rounds }, trials)
    }),
  show: (summaries) => summaryTable('Messages', summaries),
}

export const settings: Suite<Summary[]> = {
  about: '`fleetstream run` drains the same backlog with one thing changed',
  async run({ messages = BACKLOG.messages, robots = BACKLOG.robots, rounds = 1, partitions, ...options }) {
    const loadAt = (qos: 0 | 1): Load => new Load(workloads[options.workload].messages(messages, robots), { qos })
    const load = loadAt(1)
    const tls = new TlsListeners()
    const measure = async (rig: Rig): Promise<Summary[]> => {
      await warmUp(rig, options)
      return interleave({ ...options, rounds }, [
        ...COMPRESSIONS.map(
          (KAFKA_COMPRESSION): Trial => [
            `Compression: ${KAFKA_COMPRESSION}`,
            () => drainAndWeigh(rig, load, partitions, { KAFKA_COMPRESSION }),
          ],
        ),
        ...[12, 96].map((count): Trial => [`${count} partitions`, () => drainAndWeigh(rig, load, count)]),
        ['QoS 0', () => drainAndWeigh(rig, loadAt(0), partitions)],
        ['TLS to MQTT and Kafka', () => drainAndWeigh(rig, load, partitions, tls.settings(rig))],
      ])
    }
    return withRig(options.signal, measure, (dir) => tls.wanted(dir))
  },
  show: (summaries) => summaryTable('Change', summaries),
}
