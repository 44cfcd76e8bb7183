import type { ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, createReadStream, fstatSync, openSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { Failure } from '../../runtime/errors.ts'
import { type Program, spawnTethered } from './tether.ts'

export interface RunOptions {
  cwd: string
  logFile: string
  graceSeconds?: number
}

/** One run of a program, with its output added to a log file. */
export class LoggedRun {
  readonly child: ChildProcess
  /** Resolves to how it ended, such as "exit code 1" or "SIGKILL". */
  readonly ended: Promise<string>
  readonly #logFile: string
  readonly #logStart: number

  constructor(program: Program, { cwd, logFile, graceSeconds }: RunOptions) {
    const output = openSync(logFile, 'a', 0o600)
    this.#logFile = logFile
    this.#logStart = fstatSync(output).size
    this.child = spawnTethered(program, { cwd, output, graceSeconds })
    closeSync(output)
    this.ended = once(this.child, 'exit').then(
      ([code, signal]) => signal ?? `exit code ${code}`,
      (error: Error) => error.message,
    )
  }

  get running(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null
  }

  output(): Promise<string> {
    return text(createReadStream(this.#logFile, { start: this.#logStart }))
  }

  /** One sentence on why it ended, with the line of its output that most likely names the cause. */
  async failure(what: string): Promise<Failure> {
    const how = await this.ended
    const lines = (await this.output()).trim().split('\n')
    const cause = lines.find((line) => /error|exception|^E: /i.test(line)) ?? lines.at(-1)
    return new Failure(`${what} (${cause?.trim().slice(0, 300) || how}); see ${this.#logFile}.`)
  }
}

/** Runs a program to its end and returns its output. `what` starts the sentence that reports a failure. */
export async function runToEnd(what: string, program: Program, options: RunOptions): Promise<string> {
  const run = new LoggedRun(program, options)
  await run.ended
  if (run.child.exitCode !== 0) throw await run.failure(what)
  return run.output()
}
