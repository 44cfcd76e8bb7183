import { randomBytes } from 'node:crypto'
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Failure } from '../../runtime/errors.ts'
import { accepts } from './lock.ts'
import { LoggedRun } from './logged-run.ts'
import { LOOPBACK, requireFreePorts } from './ports.ts'
import type { Program } from './tether.ts'

const START_TIMEOUT_MS = 180_000
const STOP_TIMEOUT_MS = 30_000

/** What can be done to a running server, whoever runs it. */
export interface ServerControls {
  /** Lets it save its data and end. */
  stop(): Promise<void>
  /** Ends it at once, as a crash would. */
  kill(): Promise<void>
  /** Suspends it: its connections stay open and get no answer. */
  freeze(): Promise<void>
  thaw(): Promise<void>
  /** Stops it if it runs, starts it on the same ports and data, and waits until it is ready. */
  restart(): Promise<void>
}

export interface ServerSpec {
  name: string
  program: Program
  /** Its working folder, which gets `server.log`. */
  dir: string
  ports: number[]
  /** What it logs when ready, for a server that opens its ports earlier than that. */
  readyLine?: string
  /** How long it needs to save its data when this process dies. A server that is safe to kill needs no time. */
  graceSeconds?: number
}

/** Writes files that only this user can read, since settings may hold passwords. */
export async function writePrivateFiles(dir: string, files: Record<string, string>): Promise<void> {
  await mkdir(dir, { recursive: true, mode: 0o700 })
  for (const [name, content] of Object.entries(files)) await writeFile(join(dir, name), content, { mode: 0o600 })
}

/** A secret that is made once and then kept in `dir`. */
export async function keptSecret(dir: string, name: string): Promise<string> {
  const kept = (await readFile(join(dir, name), 'utf8').catch(() => '')).trim()
  if (kept) return kept
  const made = randomBytes(18).toString('hex')
  await writePrivateFiles(dir, { [name]: made })
  return made
}

/** A server that runs as a child of this process, and never outlives it. */
export class Server implements ServerControls {
  readonly logFile: string
  /** Resolves, to the error to show, if it ends without having been told to. */
  readonly died: Promise<Failure>
  readonly #spec: ServerSpec
  #reportDeath: (failure: Failure) => void = () => {}
  #run: LoggedRun | undefined
  #shouldRun = false

  constructor(spec: ServerSpec) {
    this.#spec = spec
    this.logFile = join(spec.dir, 'server.log')
    this.died = new Promise((resolve) => {
      this.#reportDeath = resolve
    })
  }

  /** The id of the server's own process. It changes with a restart. */
  get pid(): number {
    const pid = this.#run?.child.pid
    if (pid === undefined) throw new Error(`${this.#spec.name} has not been started`)
    return pid
  }

  async start(): Promise<void> {
    const { name, program, dir, ports, graceSeconds } = this.#spec
    this.#shouldRun = true
    await requireFreePorts(name, ports)
    if (!this.#shouldRun) throw new Failure(`${name} was stopped before it had started.`)
    const run = new LoggedRun(program, { cwd: dir, logFile: this.logFile, graceSeconds })
    this.#run = run
    await this.#untilReady(run)
    void run.ended.then((how) => {
      if (this.#shouldRun) this.#reportDeath(new Failure(`${name} stopped unexpectedly (${how}); see ${this.logFile}.`))
    })
  }

  async stop(): Promise<void> {
    const impatience = setTimeout(() => this.kill(), STOP_TIMEOUT_MS)
    await this.#end('SIGTERM')
    clearTimeout(impatience)
  }

  kill(): Promise<void> {
    return this.#end('SIGKILL')
  }

  async freeze(): Promise<void> {
    this.#run?.child.kill('SIGSTOP')
  }

  async thaw(): Promise<void> {
    this.#run?.child.kill('SIGCONT')
  }

  async restart(): Promise<void> {
    await this.stop()
    await this.start()
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    this.#shouldRun = false
    this.#run?.child.kill(signal)
    await this.thaw()
    await this.#run?.ended
  }

  async #untilReady(run: LoggedRun): Promise<void> {
    const { name } = this.#spec
    const deadline = performance.now() + START_TIMEOUT_MS
    while (!(await this.#isReady(run))) {
      if (!run.running) throw await run.failure(`${name} did not start`)
      if (performance.now() > deadline) {
        await this.kill()
        throw new Failure(`${name} was not ready after ${START_TIMEOUT_MS / 1000} s; see ${this.logFile}.`)
      }
      await sleep(50)
    }
  }

  async #isReady(run: LoggedRun): Promise<boolean> {
    const { readyLine, ports } = this.#spec
    if (readyLine) return (await run.output()).includes(readyLine)
    const open = await Promise.all(ports.map((port) => accepts({ host: LOOPBACK, port })))
    return open.every(Boolean)
  }
}

/** Starts servers side by side. When one fails, none stays. */
export async function startAll(servers: Server[]): Promise<void> {
  try {
    await Promise.all(servers.map((server) => server.start()))
  } catch (error) {
    await Promise.all(servers.map((server) => server.kill()))
    throw error
  }
}
