import { Failure, messageOf } from './errors.ts'
import { log } from './log.ts'
import { pause } from './shutdown.ts'

const FIRST_RETRY_MS = 50
const LONGEST_RETRY_MS = 2000
/** Elections and first-use errors pass within this, and are not worth a line. */
const QUIET_MS = 1000
const REMINDER_MS = 30_000

const current = new Set<Outage>()

/** The servers that this process is waiting for. */
export function unavailableServers(): string[] {
  return [...new Set([...current].map((outage) => outage.server))]
}

/** One client's view of a server being away: logged when it lasts, and visible to the readiness check. */
export class Outage {
  readonly server: string
  #since: number | undefined
  #loggedAt: number | undefined

  constructor(server: string) {
    this.server = server
  }

  get elapsedMs(): number {
    return this.#since === undefined ? 0 : Date.now() - this.#since
  }

  /** A silent server has been away since the attempt began, not since it timed out. */
  failed(error: unknown, attemptedAt = Date.now()): void {
    const now = Date.now()
    this.#since ??= attemptedAt
    if (now - this.#since < QUIET_MS || now - (this.#loggedAt ?? 0) < REMINDER_MS) return
    this.#loggedAt = now
    current.add(this)
    log.warn({ cause: messageOf(error) }, `waiting for ${this.server}`)
  }

  recovered(): void {
    if (this.#loggedAt !== undefined) log.info({ after_ms: this.elapsedMs }, `${this.server} is back`)
    this.forget()
  }

  forget(): void {
    this.#since = this.#loggedAt = undefined
    current.delete(this)
  }
}

export interface Patience {
  readonly signal: AbortSignal
  /** Stages wait for ever. A command that someone is watching gives up after this long. */
  readonly giveUpAfterMs?: number
}

/** Repeats `work` for as long as it fails in a way that passes by itself. */
export async function waitOut<Result>(
  server: string,
  { signal, giveUpAfterMs = Number.POSITIVE_INFINITY }: Patience,
  isTransient: (error: unknown) => boolean,
  work: () => Promise<Result>,
): Promise<Result> {
  const outage = new Outage(server)
  try {
    for (let retryMs = FIRST_RETRY_MS; ; retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)) {
      signal.throwIfAborted()
      const attemptedAt = Date.now()
      try {
        const result = await work()
        outage.recovered()
        return result
      } catch (error) {
        signal.throwIfAborted()
        if (!isTransient(error)) throw error
        if (Math.max(outage.elapsedMs, Date.now() - attemptedAt) >= giveUpAfterMs) {
          throw new Failure(`${server} is not available: ${messageOf(error)}`)
        }
        outage.failed(error, attemptedAt)
      }
      await pause(retryMs, signal)
    }
  } finally {
    outage.forget()
  }
}

/** For a command that someone is watching. */
export function briefly(signal: AbortSignal): Patience {
  return { signal, giveUpAfterMs: 5000 }
}
