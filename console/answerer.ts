import type { Database } from '../runtime/clickhouse.ts'
import { Failure } from '../runtime/errors.ts'
import type { KafkaLink } from '../runtime/kafka/link.ts'
import type { Patience } from '../runtime/outage.ts'
import { childController, isAbort } from '../runtime/shutdown.ts'
import { pipelineState } from './pipeline.ts'
import { queries } from './queries.ts'

const TIMEOUT_MS = 10_000
/** Open tabs share an answer for this long, so that they do not multiply the load. */
const SHARED_MS = 500
const PARAMETERS = ['site', 'frame', 'device']

/** Answers the page's questions as JSON. It does nothing while no page is open. */
export class Answerer {
  readonly #database: Database
  readonly #link: KafkaLink
  readonly #stopped: AbortSignal
  readonly #recent = new Map<string, Promise<string>>()

  constructor(database: Database, link: KafkaLink, stopped: AbortSignal) {
    this.#database = database
    this.#link = link
    this.#stopped = stopped
  }

  /** Undefined for a question that it does not know. */
  answer(name: string, choices: URLSearchParams): Promise<string> | undefined {
    if (name === 'pipeline') {
      return this.#shared(name, this.#link.server, (patience) => pipelineState(this.#link, patience))
    }
    const [, sql] = Object.entries(queries).find(([known]) => known === name) ?? []
    if (sql === undefined) return undefined
    const params = Object.fromEntries(PARAMETERS.map((parameter) => [parameter, choices.get(parameter) ?? '']))
    const settings = { output_format_json_quote_64bit_integers: 0, max_execution_time: TIMEOUT_MS / 1000 } as const
    return this.#shared(JSON.stringify([name, params]), this.#database.server, (patience) =>
      this.#database.rows(sql, patience, { params, settings }),
    )
  }

  #shared(key: string, server: string, ask: (patience: Patience) => Promise<unknown>): Promise<string> {
    const known = this.#recent.get(key)
    if (known) return known
    const deadline = childController(this.#stopped)
    const timer = setTimeout(() => deadline.abort(), TIMEOUT_MS)
    const answer = ask({ signal: deadline.signal, giveUpAfterMs: 0 })
      .then(JSON.stringify, (error: unknown) => {
        throw isAbort(error) ? new Failure(`${server} did not answer within ${TIMEOUT_MS / 1000} seconds.`) : error
      })
      .finally(() => {
        clearTimeout(timer)
        deadline.abort()
        setTimeout(() => this.#recent.delete(key), SHARED_MS).unref()
      })
    this.#recent.set(key, answer)
    return answer
  }
}
