import { orsusContract } from '../../proto/orsus/contract.ts'
import { type Database, withDatabase } from '../../runtime/clickhouse.ts'
import { UsageError } from '../../runtime/errors.ts'
import { type KafkaLink, withKafka } from '../../runtime/kafka/link.ts'
import { log } from '../../runtime/log.ts'
import { counter } from '../../runtime/metrics.ts'
import { briefly, type Patience } from '../../runtime/outage.ts'
import { pause } from '../../runtime/shutdown.ts'
import { AnswerLog } from './answers.ts'
import { ask, type Finding } from './ask.ts'
import { Backoff } from './backoff.ts'
import type { ReconcileSettings } from './settings.ts'
import type { RobotWords } from './template.ts'

interface Doubted extends RobotWords {
  readonly device_key: string
  readonly updated_at: string
}

/** The newest first, as a robot is likeliest to remember those. */
const DOUBTED = `
SELECT device_key, region, tenant_id, device_id, task_id, updated_at, ip, hostname
FROM (SELECT * FROM tasks WHERE needs_reconcile AND protocol = {protocol:String}) AS doubted
JOIN (SELECT device_key, ip, hostname FROM devices WHERE online) AS robots USING device_key
ORDER BY updated_at DESC`

/** What ClickHouse says while it is overloaded. */
const BUSY = new Set(['MEMORY_LIMIT_EXCEEDED', 'TOO_MANY_SIMULTANEOUS_QUERIES', 'TIMEOUT_EXCEEDED'])

const lookups = counter('reconcile_lookups', 'Tasks that a robot was asked about, by outcome.', ['outcome'])

export type Tally = Partial<Record<Finding['outcome'] | 'not_asked', number>>

/** A new report on the task ends its back-off. */
function keyOf({ device_key, task_id, updated_at }: Doubted): string {
  return `${device_key}/${task_id}/${updated_at}`
}

class Reconciler {
  readonly #settings: ReconcileSettings
  readonly #database: Database
  readonly #answers: AnswerLog
  readonly #patience: Patience
  /** Holds both tasks and robots. */
  readonly #backoff: Backoff

  constructor(settings: ReconcileSettings, database: Database, link: KafkaLink, patience: Patience) {
    this.#settings = settings
    this.#database = database
    this.#answers = new AnswerLog(link)
    this.#patience = patience
    this.#backoff = new Backoff(settings.RECONCILE_INTERVAL)
  }

  /** Asks once about each task that is due. */
  async round(): Promise<Tally> {
    const request = { params: { protocol: orsusContract.name }, waitsFor: (type: string) => BUSY.has(type) }
    const doubted = await this.#database.rows<Doubted>(DOUBTED, this.#patience, request)
    this.#backoff.keepOnly(new Set(doubted.flatMap((task) => [keyOf(task), task.device_key])))
    const now = Date.now()
    const byRobot = new Map<string, Doubted[]>()
    // A task on which its robot stalls must not keep the others from their turn.
    for (const task of doubted.toSorted((a, b) => this.#backoff.pauseOf(keyOf(a)) - this.#backoff.pauseOf(keyOf(b)))) {
      if (!(this.#backoff.isDue(keyOf(task), now) && this.#backoff.isDue(task.device_key, now))) continue
      byRobot.getOrInsert(task.device_key, []).push(task)
    }
    const tally: Tally = {}
    const queue = byRobot.values()
    const work = async (): Promise<void> => {
      for (const tasks of queue) await this.#askRobot(tasks, tally)
    }
    await Promise.all(Array.from({ length: this.#settings.RECONCILE_CONCURRENCY }, work))
    return tally
  }

  async #askRobot(tasks: readonly Doubted[], tally: Tally): Promise<void> {
    for (const [index, task] of tasks.entries()) {
      const askedAt = Date.now()
      const finding = await ask(task, this.#settings, this.#patience.signal)
      this.#patience.signal.throwIfAborted()
      const { device_key, task_id } = task
      if (finding.outcome === 'answered') {
        await this.#answers.append({ task, askedAt, ...finding }, this.#patience)
        log.info({ device_key, task_id, status: finding.status }, 'reconciled a task')
      } else log.warn({ device_key, task_id, ...finding }, 'a task stays in doubt')
      lookups.inc({ outcome: finding.outcome })
      tally[finding.outcome] = (tally[finding.outcome] ?? 0) + 1
      // Also after an answer, which takes a while to reach the view.
      this.#backoff.tried(keyOf(task), Date.now())
      if (finding.outcome === 'unreachable') {
        this.#backoff.tried(device_key, Date.now())
        if (index + 1 < tasks.length) tally.not_asked = (tally.not_asked ?? 0) + tasks.length - index - 1
        return
      }
      this.#backoff.forget(device_key)
    }
  }
}

async function withReconciler<Result>(
  settings: ReconcileSettings,
  patience: Patience,
  work: (reconciler: Reconciler) => Promise<Result>,
): Promise<Result> {
  if (settings.RECONCILE_URL.robotChoosesHost && !settings.RECONCILE_NETWORKS) {
    throw new UsageError(
      "RECONCILE_URL takes its host from what robots say, so RECONCILE_NETWORKS must list the robots' networks.",
    )
  }
  return withDatabase(settings, (database) =>
    withKafka(settings, (link) => work(new Reconciler(settings, database, link, patience))),
  )
}

export async function reconcileOnce(settings: ReconcileSettings, signal: AbortSignal): Promise<Tally> {
  return withReconciler(settings, briefly(signal), (reconciler) => reconciler.round())
}

export async function runReconcile(settings: ReconcileSettings, signal: AbortSignal): Promise<void> {
  await withReconciler(settings, { signal }, async (reconciler) => {
    log.info('watching for tasks that need reconciling')
    while (!signal.aborted) {
      await reconciler.round()
      await pause(settings.RECONCILE_INTERVAL, signal)
    }
  })
}
