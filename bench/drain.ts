import { setTimeout as sleep } from 'node:timers/promises'
import type { LoggedRun } from '../compose/launcher/logged-run.ts'
import type { Program } from '../compose/launcher/tether.ts'
import { Failure } from '../runtime/errors.ts'
import { VIEW_DETAILS } from '../simulator/ledger.ts'
import type { Contender, Lane } from './contender.ts'
import { endSession, type Load, queueFor } from './load.ts'
import type { Rig } from './rig.ts'
import { cpuMeter, cpuSeconds, mapValues, megabytes } from './usage.ts'

export interface Measured {
  readonly messages: number
  readonly seconds: number
  /** CPU seconds of each process of the pipeline, and of each server. */
  readonly pipelineCpu: Record<string, number>
  readonly serverCpu: Record<string, number>
  readonly peakMegabytes: Record<string, number>
  /** Whatever else a suite measures. */
  readonly extra?: Record<string, number>
}

const POLL_MS = { least: 25, most: 1000 }
const SETTLE_MS = 1500
const STALL_MS = 60_000

/** Processes under the clock, which starts with them. */
export class Timed {
  readonly pids: Record<string, number>
  readonly #rig: Rig
  readonly #runs: Record<string, LoggedRun>
  #pipelineCpu = (): Record<string, number> => mapValues(this.pids, cpuSeconds)
  #serverCpu: () => Record<string, number>
  #began = performance.now()

  constructor(rig: Rig, programs: Record<string, Program>) {
    this.#rig = rig
    this.#serverCpu = cpuMeter(rig.pids)
    this.#runs = mapValues(programs, (program, name) => rig.start(name, program))
    this.pids = mapValues(this.#runs, ({ child }) => child.pid ?? 0)
  }

  /**
   * Waits until `progress` reaches 1. Each look comes after a part of the time that seems to be left, so a slow
   * pipeline's servers answer about as many as a fast one's.
   */
  async until(progress: () => Promise<number>): Promise<void> {
    let last = { done: 0, at: performance.now() }
    let waitMs = POLL_MS.most / 2
    for (;;) {
      await sleep(waitMs, undefined, this.#rig.patience)
      const [done, at] = [await progress(), performance.now()]
      if (done >= 1) return
      for (const [name, run] of Object.entries(this.#runs)) if (!run.running) throw await run.failure(`${name} ended`)
      if (done > last.done) last = { done, at }
      if (at - last.at > STALL_MS) throw new Failure(`The run stalled at ${(100 * done).toFixed(3)}%.`)
      // Rows land in large steps, and the start was idle, so this guess errs on the long side: hence a quarter.
      const leftMs = done > 0 ? ((last.at - this.#began) * (1 - done)) / done - (at - last.at) : POLL_MS.most
      waitMs = Math.min(Math.max(leftMs / 4, POLL_MS.least), POLL_MS.most)
    }
  }

  /** Waits until the bridge has subscribed and the consumers have their partitions, and the start has died down. */
  async ready(): Promise<void> {
    await this.until(async () => {
      const logs = await Promise.all(Object.values(this.#runs).map((run) => run.output()))
      return Number(logs.every((log) => /subscribed|assigned/.test(log)))
    })
    await sleep(SETTLE_MS)
  }

  /** Measures only what happens from now on. */
  restartClock(): void {
    this.#began = performance.now()
    this.#pipelineCpu = cpuMeter(this.pids)
    this.#serverCpu = cpuMeter(this.#rig.pids)
  }

  measure(messages: number): Measured {
    return {
      messages,
      seconds: (performance.now() - this.#began) / 1000,
      pipelineCpu: this.#pipelineCpu(),
      serverCpu: this.#serverCpu(),
      peakMegabytes: mapValues(this.pids, (pid) => megabytes(pid, 'peak')),
    }
  }

  async stop(): Promise<void> {
    // A profile is written only at an orderly end.
    const signal = process.env.BENCH_PROFILE_DIR ? 'SIGTERM' : 'SIGKILL'
    await Promise.all(Object.values(this.#runs).map((run) => run.child.kill(signal) && run.ended))
  }
}

export async function timed<Result>(
  rig: Rig,
  programs: Record<string, Program>,
  work: (timed: Timed) => Promise<Result>,
): Promise<Result> {
  const processes = new Timed(rig, programs)
  try {
    return await work(processes)
  } finally {
    await processes.stop()
  }
}

/** The share of the load's rows that ClickHouse holds. It reads no row, only the tables' counts. */
export async function storedShare(contender: Contender, lane: Lane, load: Load): Promise<number> {
  const names = [...load.expected.keys()].map((view) => `'${contender.source(lane, view).stored}'`)
  const [stored = 0] = await lane.rig.numbers(
    `SELECT sum(total_rows) FROM system.tables WHERE database = '${lane.name}' AND name IN (${names})`,
  )
  return stored / load.storedRows
}

/** Says what differs between the load and the stored rows, if anything does. */
export async function difference(contender: Contender, lane: Lane, load: Load): Promise<string | undefined> {
  for (const [view, expected] of load.expected) {
    const [rows, details = 0] = await lane.rig.numbers(
      `SELECT count(), sum(toInt64(${VIEW_DETAILS[view]})) FROM ${contender.source(lane, view).rows}`,
    )
    if (rows !== expected.rows) return `${view} holds ${rows} rows, not ${expected.rows}`
    // The languages round halves differently, and JSON parsers may differ in a number's last bit.
    if (Math.abs(details - expected.details) > 1e-7 * Math.abs(expected.details)) return `${view} holds other values`
  }
  return undefined
}

/** Measures at the moment when ClickHouse holds the whole load, and checks the rows. */
export async function untilStored(processes: Timed, contender: Contender, lane: Lane, load: Load): Promise<Measured> {
  await processes.until(() => storedShare(contender, lane, load))
  const deadline = performance.now() + STALL_MS / 4
  // Copies of rows can fill the count before the last row is there.
  for (;;) {
    const measured = processes.measure(load.messages)
    const wrong = await difference(contender, lane, load)
    if (!wrong) return measured
    if (performance.now() > deadline) throw new Failure(`${contender.name}: ${wrong}.`)
    await sleep(POLL_MS.least)
  }
}

/** Prepares a pipeline, and leaves the load waiting for it in the broker. */
export async function withBacklog<Result>(
  rig: Rig,
  { contender, load, partitions }: { contender: Contender; load: Load; partitions: number },
  work: (lane: Lane, programs: Record<string, Program>) => Promise<Result>,
): Promise<Result> {
  return rig.withName(async (name) => {
    const lane = { rig, name, partitions }
    const programs = await contender.prepare(lane)
    await queueFor(rig, name, contender.filters, load)
    const result = await work(lane, programs)
    await endSession(rig, name)
    return result
  })
}

/** Times a pipeline from its start until ClickHouse holds a backlog that waited in the broker. */
export async function drain(
  rig: Rig,
  contender: Contender,
  load: Load,
  partitions: number,
  afterwards?: (lane: Lane) => Promise<Record<string, number>>,
): Promise<Measured> {
  return withBacklog(rig, { contender, load, partitions }, async (lane, programs) => {
    const measured = await timed(rig, programs, (processes) => untilStored(processes, contender, lane, load))
    return { ...measured, extra: await afterwards?.(lane) }
  })
}
