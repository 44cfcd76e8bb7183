import { table } from '../docs/generate/markdown.ts'
import { isOurs } from './chart.ts'
import { BYTES } from './disk.ts'
import { inOneProcess } from './fleetstream.ts'
import { figure, type Summary } from './report.ts'
import { sum } from './statistics.ts'
import type { Results } from './suites/index.ts'
import { workloads } from './workloads.ts'

type Line = [measure: string, bound: 'at least' | 'under', target: number, unit: string, measured: number | undefined]

/** How many times the best peer's score ours is. */
function lead(summaries: readonly Summary[], score: (summary: Summary) => number, peerName = /./): number | undefined {
  const ours = summaries.find(({ name }) => name === inOneProcess.name) ?? summaries.find(isOurs)
  const peers = summaries.filter((summary) => !isOurs(summary) && peerName.test(summary.name))
  return ours && peers.length > 0 ? score(ours) / Math.max(...peers.map(score)) : undefined
}

function lines({ pipelines = [], bridges = [], messages = [], live = [], memory, queries }: Partial<Results>): Line[] {
  const rate = ({ perSecond }: Summary): number => perSecond
  const ownCpu = ({ pipelineMicros }: Summary): number => 1 / sum(Object.values(pipelineMicros))
  const [json, oro] = [workloads.json, workloads.oro].map(({ about }) => messages.find(({ name }) => name === about))
  const [idle, busy] = [0, 10_000].map((wanted) => live.find(({ perSecond }) => perSecond === wanted))
  const peak = memory && Math.max(...Object.values(memory.stages).map((stage) => stage.peak))
  const slowest = queries && Math.max(...queries.queries.map(({ ms }) => ms))
  return [
    ['Messages per CPU second, against the best peer', 'at least', 2, '×', lead(pipelines, ({ micros }) => 1 / micros)],
    ['Messages per second, against the best peer', 'at least', 1.5, '×', lead(pipelines, rate)],
    ['Messages per second, against Bento', 'at least', 3, '×', lead(pipelines, rate, /Bento/)],
    ['The bridge per CPU second, against Telegraf', 'at least', 3, '×', lead(bridges, ownCpu)],
    ['The rate of ORO poses, against JSON', 'at least', 1, '×', json && oro && oro.perSecond / json.perSecond],
    ['Publish to queryable at 10,000 messages/s, p99', 'under', 1000, ' ms', busy?.latencyMs?.p99],
    ['Peak memory of a stage, 100,000 robots', 'under', 300, ' MB', peak],
    ['An idle `fleetstream run`', 'under', 3, '% of a core', idle?.cpu],
    ['The slowest of three queries over 50 million poses', 'under', 100, ' ms', slowest],
    ['An ORO pose in ClickHouse', 'under', 30, ' bytes', oro?.extra[BYTES.clickhouse]],
  ]
}

/** Leaves out what was not measured. */
export function targetTable(results: Partial<Results>): string {
  const rows = lines(results).flatMap(([measure, bound, target, unit, measured]) => {
    if (measured === undefined) return []
    const isMet = bound === 'under' ? measured < target : measured >= target
    return [[measure, `${bound} ${figure(target)}${unit}`, `**${figure(measured)}${unit}**`, isMet ? 'yes' : '**no**']]
  })
  return table(['Measure', 'Target', 'Measured', 'Met'], rows)
}
