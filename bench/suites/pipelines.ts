import { findProgram } from '../../compose/launcher/prerequisites.ts'
import type { Contender } from '../contender.ts'
import { drain } from '../drain.ts'
import { inOneProcess, inThreeProcesses } from '../fleetstream.ts'
import { Load } from '../load.ts'
import { peers } from '../peers/index.ts'
import { interleave, type Summary, summaryTable, type Trial } from '../report.ts'
import { type Rig, withRig } from '../rig.ts'
import type { Suite } from '../suite.ts'
import { workloads } from '../workloads.ts'

export const BACKLOG = { messages: 600_000, robots: 1000, rounds: 3 }

export function installed(contender: Contender): boolean {
  const missing = contender.needs.filter((program) => !findProgram(program))
  if (missing.length > 0) console.error(`Leaving out ${contender.name}: ${missing.join(' and ')} not on PATH.`)
  return missing.length === 0
}

/** Kafka compiles its code as it runs, and the first to be measured would pay for that. */
export async function warmUp(rig: Rig, options: { warmUp: boolean }): Promise<void> {
  if (options.warmUp) await drain(rig, inOneProcess, new Load(workloads.json.messages(200_000, BACKLOG.robots)), 4)
}

export const pipelines: Suite<Summary[]> = {
  about: 'fleetstream and each peer on PATH drain the same backlog, from MQTT to ClickHouse',
  async run({ messages = BACKLOG.messages, robots = BACKLOG.robots, rounds = BACKLOG.rounds, ...options }) {
    const contenders = [inOneProcess, inThreeProcesses, ...(options.workload === 'json' ? peers : [])]
    const chosen = contenders.filter(({ name }) => options.only.test(name)).filter(installed)
    const load = new Load(workloads[options.workload].messages(messages, robots))
    return withRig(options.signal, async (rig) => {
      await warmUp(rig, options)
      const trials = chosen.map((one): Trial => [one.name, () => drain(rig, one, load, options.partitions)])
      return interleave({ ...options, rounds }, trials)
    })
  },
  show: (summaries) => summaryTable('Pipeline', summaries),
}
