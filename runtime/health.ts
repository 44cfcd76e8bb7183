// How the stages of this process are doing. Servers are asked only when someone wants to know, so idling costs nothing.
import { messageOf } from './errors.ts'
import { log } from './log.ts'
import { gauge } from './metrics.ts'
import { type Patience, unavailableServers } from './outage.ts'
import { aborted } from './shutdown.ts'

const STAGES = ['bridge', 'decode', 'state', 'sink'] as const
export type StageName = (typeof STAGES)[number]
type ServerKind = 'mqtt' | 'kafka' | 'clickhouse'

/** A server that takes longer counts as frozen. Prometheus gives a scrape 10 s. */
const ANSWER_MS = 3000
/** Time for a second try, since a kept connection may have died unseen. */
const RETRY_MS = 100

const running = gauge('stage_running', '1 if this process runs the stage, 0 if it does not.', ['stage'])
const ready = gauge('stage_ready', '1 while the stage is at work and its servers answer.', ['stage'])
const serverUp = gauge('server_up', '1 while the server answers the stage and takes its work.', ['stage', 'server'])

const stages = new Set<StageHealth>()
let expectsStages = false

/** For a process that has work to do before it starts its stages, and is not ready until it has. */
export function expectStages(): void {
  expectsStages = true
}

/** Gives up after ANSWER_MS. Those who call it while it is under way share its answer. */
export function question<Answer>(ask: (patience: Patience) => Promise<Answer>): () => Promise<Answer> {
  let pending: Promise<Answer> | undefined
  async function askOnce(): Promise<Answer> {
    const signal = AbortSignal.timeout(ANSWER_MS)
    const tooLate = aborted(signal).then(() => Promise.reject(new Error(`no answer in ${ANSWER_MS} ms`)))
    return Promise.race([tooLate, ask({ signal, giveUpAfterMs: RETRY_MS })]).finally(() => {
      pending = undefined
    })
  }
  return () => {
    pending ??= askOnce()
    return pending
  }
}

/** One stage, from its start until `signal` aborts. */
export class StageHealth {
  readonly stage: StageName
  /** Whether it has subscribed, or is reading its partitions. */
  working = false
  /** Brings the stage's own gauges up to date before a scrape. */
  measure: (() => Promise<void>) | undefined
  readonly #signal: AbortSignal
  readonly #servers = new Map<ServerKind, { name: string; ask: () => Promise<unknown> }>()

  constructor(stage: StageName, signal: AbortSignal) {
    this.stage = stage
    this.#signal = signal
    stages.add(this)
  }

  /** `name` is the one that its outages go by. `ask` is a cheap request, which throws when the server is not well. */
  dependsOn(kind: ServerKind, name: string, ask: (patience: Patience) => Promise<unknown>): void {
    this.#servers.set(kind, { name, ask: question(ask) })
  }

  get stopped(): boolean {
    return this.#signal.aborted
  }

  /** Why it is not ready. */
  async examine(): Promise<string[]> {
    const { stage } = this
    if (this.stopped) return [`${stage} is stopping`]
    const answers = await Promise.all(
      [...this.#servers].map(async ([server, { name, ask }]) => {
        const failure = await ask().then(() => undefined, messageOf)
        if (failure !== undefined) log.debug({ stage, cause: failure }, `${name} failed a health check`)
        const up = failure === undefined && !unavailableServers().includes(name)
        serverUp.set({ stage, server }, Number(up))
        return up ? [] : [`waiting for ${name}`]
      }),
    )
    return [...answers.flat(), ...(this.working ? [] : [`${stage} is starting`])]
  }
}

/** Why this process is not ready: nothing when it is. */
export async function obstacles(): Promise<string[]> {
  const found = await Promise.all(
    [...stages].map(async (health) => {
      const own = await health.examine()
      ready.set({ stage: health.stage }, Number(own.length === 0))
      return own
    }),
  )
  const waiting = unavailableServers().map((server) => `waiting for ${server}`)
  return [
    ...new Set([...waiting, ...found.flat(), ...(expectsStages && stages.size === 0 ? ['no stage has started'] : [])]),
  ]
}

export async function updateGauges(): Promise<void> {
  const live = [...stages].filter(({ stopped }) => !stopped)
  // Also the zeros: they let one rule find a stage that no process of a pipeline runs.
  for (const stage of STAGES) running.set({ stage }, Number(live.some((health) => health.stage === stage)))
  await Promise.all([obstacles(), ...live.map((health) => health.measure?.())])
}
