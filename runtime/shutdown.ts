import { once, setMaxListeners } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'

/** How long work in progress may take to finish once it has been told to stop. */
export const DRAIN_MS = 5000

/** Aborts at the first SIGINT or SIGTERM. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController()
  // `on`, not `once`: under npm one Ctrl-C arrives twice, and the second must not cut the drain short.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => controller.abort())
  return controller.signal
}

/** A controller that also aborts with `parent`. Abort it when done, which releases the parent. */
export function childController(parent: AbortSignal): AbortController {
  const child = new AbortController()
  setMaxListeners(0, parent, child.signal)
  if (parent.aborted) child.abort()
  else parent.addEventListener('abort', () => child.abort(), { signal: child.signal })
  return child
}

/** Aborts when the time to drain after `stop` is over. */
export function drainDeadline(stop: AbortSignal): AbortSignal {
  const deadline = new AbortController()
  const start = (): void => void setTimeout(() => deadline.abort(), DRAIN_MS).unref()
  if (stop.aborted) start()
  else stop.addEventListener('abort', start, { once: true })
  return deadline.signal
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError'
}

export function ignoreAbort(error: unknown): void {
  if (!isAbort(error)) throw error
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort')
}

/** Waits, but no longer than until `signal` aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await delay(milliseconds, undefined, { signal }).catch(ignoreAbort)
}

/** Something that runs until its signal aborts. */
export type Service = (signal: AbortSignal) => Promise<void>

/** When one service ends, stops the others and waits for them. Throws the first failure. */
export async function runTogether(services: readonly Service[], signal: AbortSignal): Promise<void> {
  const stop = childController(signal)
  const failures: unknown[] = []
  await Promise.all(
    services.map(async (service) => {
      await service(stop.signal)
        .catch(ignoreAbort)
        .catch((error: unknown) => failures.push(error))
      stop.abort()
    }),
  )
  if (failures.length > 0) throw failures[0]
}
