import { type ChildProcess, spawn } from 'node:child_process'
import type { Socket } from 'node:net'

/** How to run a program: `spawn(command, [...args, ...yours], { env: { ...process.env, ...env } })`. */
export interface Program {
  command: string
  args: string[]
  env: Record<string, string>
}

export interface TetherOptions {
  cwd: string
  /** The file descriptor that gets its output and errors. */
  output: number
  /** How long it may take to save its data once this process is gone. */
  graceSeconds?: number
}

// The shell becomes the program, so the pid is the program's. A watcher stays behind in their process group and waits
// for the end of a pipe that only this process holds open. No signal handler could do that after a SIGKILL.
const TETHER = `
tenths=$1; shift
(
  trap '' TERM
  read -r _ <&3
  kill -TERM 0; kill -CONT 0
  while [ "$tenths" -gt 0 ] && kill -0 $$; do sleep 0.1; tenths=$((tenths - 1)); done
  kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&-`

/** Starts a program that cannot outlive this process. Ctrl-C does not reach it, so the caller picks when it stops. */
export function spawnTethered(program: Program, { cwd, output, graceSeconds = 0 }: TetherOptions): ChildProcess {
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', String(graceSeconds * 10), program.command, ...program.args], {
    cwd,
    env: { ...process.env, ...program.env },
    stdio: ['ignore', output, output, 'pipe'],
    detached: true,
  })
  const tether = child.stdio[3] as Socket
  child.once('exit', () => tether.destroy())
  return child
}
