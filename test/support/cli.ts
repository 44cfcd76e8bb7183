import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { tmpdir } from 'node:os'
import { fileURLToPath } from 'node:url'
import { eventually } from './eventually.ts'

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

export type Env = Record<string, string | undefined>

/** The built `fleetstream` command as a child process, away from any settings of the developer's. */
export class Fleetstream {
  readonly child
  readonly exited: Promise<number | string>
  stdout = ''
  stderr = ''

  constructor(args: string[], env: Env = {}, { input = '' as string | Buffer, cwd = tmpdir(), main = MAIN } = {}) {
    this.child = spawn(process.execPath, ['--', main, ...args], { cwd, env: { PATH: process.env.PATH, ...env } })
    this.child.stdout.setEncoding('utf8').on('data', (text) => {
      this.stdout += text
    })
    this.child.stderr.setEncoding('utf8').on('data', (text) => {
      this.stderr += text
    })
    this.child.stdin.on('error', () => {}).end(input)
    this.exited = once(this.child, 'close').then(([code, signal]) => code ?? signal)
  }

  get running() {
    return this.child.exitCode === null && this.child.signalCode === null
  }

  /** The JSON log lines whose message matches. */
  logs(message: RegExp = /./) {
    const lines = this.stderr.split('\n').slice(0, -1)
    return lines
      .flatMap((line) => (line.startsWith('{') ? [JSON.parse(line)] : []))
      .filter(({ msg }) => message.test(msg))
  }

  /** Waits for the nth such line and returns it. */
  async logged(message: RegExp, nth = 1) {
    await eventually(() => {
      if (this.running && this.logs(message).length < nth) throw new Error(`no log line ${message}:\n${this.stderr}`)
    })
    if (!this.running) await this.exited
    const line = this.logs(message)[nth - 1]
    if (!line) throw new Error(`exited before it logged ${message}:\n${this.stderr}`)
    return line
  }

  /** The sum of a metric's series whose labels contain `labels`. Needs METRICS_PORT. */
  async metric(name: string, labels = '') {
    const { port } = await this.logged(/serving metrics/)
    const lines = (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n')
    const series = lines.filter((line) => line.split(/[ {]/)[0] === name && line.includes(labels))
    return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0)
  }

  /** Resolves to the exit code, or the name of the signal that ended it. */
  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill(signal)
    return this.exited
  }
}

/** Runs a command to its end. */
export async function fleetstream(...options: ConstructorParameters<typeof Fleetstream>) {
  const command = new Fleetstream(...options)
  const code = await command.exited
  return { code, stdout: command.stdout, stderr: command.stderr }
}
