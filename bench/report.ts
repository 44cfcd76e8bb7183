import { table } from '../docs/generate/markdown.ts'
import type { Measured } from './drain.ts'
import { median, spread, sum } from './statistics.ts'
import { mapValues } from './usage.ts'

/** The medians of several runs of one thing. */
export interface Summary {
  readonly name: string
  readonly messages: number
  readonly perSecond: number
  readonly perSecondSpread: number
  /** CPU microseconds a message, of the pipeline and ClickHouse together. */
  readonly micros: number
  readonly microsSpread: number
  readonly pipelineMicros: Record<string, number>
  readonly serverMicros: Record<string, number>
  readonly peakMegabytes: Record<string, number>
  readonly extra: Record<string, number>
}

export function summarise(name: string, runs: readonly Measured[]): Summary {
  const messages = runs[0]?.messages ?? 0
  const medians = (figures: (run: Measured) => Record<string, number>, scale = 1): Record<string, number> =>
    mapValues(runs[0] ? figures(runs[0]) : {}, (_, key) => scale * median(runs.map((run) => figures(run)[key] ?? 0)))
  const rates = runs.map(({ seconds }) => messages / seconds)
  const costs = runs.map(({ pipelineCpu, serverCpu }) => sum(Object.values(pipelineCpu)) + (serverCpu.ClickHouse ?? 0))
  return {
    name,
    messages,
    perSecond: median(rates),
    perSecondSpread: spread(rates),
    micros: (median(costs) * 1e6) / messages,
    microsSpread: spread(costs),
    pipelineMicros: medians(({ pipelineCpu }) => pipelineCpu, 1e6 / messages),
    serverMicros: medians(({ serverCpu }) => serverCpu, 1e6 / messages),
    peakMegabytes: medians(({ peakMegabytes }) => peakMegabytes),
    extra: medians(({ extra = {} }) => extra),
  }
}

/** To three significant digits. */
export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 })
}

export function figures(byName: Record<string, number>): string {
  return Object.entries(byName)
    .map(([name, value]) => `${name} ${figure(value)}`)
    .join(', ')
}

function withSpread(value: number, fraction: number): string {
  return fraction > 0 ? `${figure(value)} (${Math.round(100 * fraction)}%)` : figure(value)
}

export function summaryTable(what: string, summaries: readonly Summary[]): string {
  const extras = Object.keys(summaries[0]?.extra ?? {})
  const header = [what, 'Messages/s', 'CPU µs', 'Its processes', 'Servers', 'Peak MB', ...extras]
  const rows = summaries.map((one) => [
    one.name,
    withSpread(one.perSecond, one.perSecondSpread),
    withSpread(one.micros, one.microsSpread),
    figures(one.pipelineMicros),
    figures(one.serverMicros),
    Object.values(one.peakMegabytes).map(figure).join(' + '),
    ...extras.map((name) => figure(one.extra[name] ?? 0)),
  ])
  return table(header, rows)
}

export type Trial = readonly [name: string, run: () => Promise<Measured>]

/** Runs each in turn, round after round, so that a slow minute of the machine falls on all alike. */
export async function interleave(
  { rounds, only }: { rounds: number; only: RegExp },
  all: readonly Trial[],
): Promise<Summary[]> {
  const trials = Object.fromEntries(all.filter(([name]) => only.test(name)))
  const runs = mapValues(trials, (): Measured[] => [])
  for (let round = 1; round <= rounds; round++) {
    for (const [name, trial] of Object.entries(trials)) {
      const measured = await trial()
      runs[name]?.push(measured)
      const { perSecond, micros } = summarise(name, [measured])
      console.error(`round ${round}, ${name}: ${figure(perSecond)} messages/s, ${figure(micros)} CPU µs each`)
    }
  }
  return Object.entries(runs).map(([name, all]) => summarise(name, all))
}
