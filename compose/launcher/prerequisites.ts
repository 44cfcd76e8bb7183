import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, resolve } from 'node:path'
import { promisify } from 'node:util'
import { Failure } from '../../runtime/errors.ts'

/** Looks on PATH, and where packages put servers: users other than root often lack those folders in theirs. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin', '/opt/homebrew/sbin']
  return folders
    .filter(Boolean)
    .map((folder) => resolve(folder, name))
    .find((path) => existsSync(path))
}

/** All that a program prints, or nothing when it is missing or fails. */
export async function outputOf(command: string, ...args: string[]): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)(command, args).catch(() => ({ stdout: '', stderr: '' }))
  return stdout + stderr
}

function missing(need: string): Failure {
  return new Failure(`${need}: install it, and try again.`)
}

export async function requireJava(): Promise<string> {
  const major = Number(/version "(\d+)/.exec(await outputOf('java', '-version'))?.[1])
  if (major >= 25) return 'java'
  throw missing('Kafka needs Java 25 or newer on PATH')
}

export function requireMaven(title: string): string {
  const maven = findProgram('mvn')
  if (!maven) throw missing(`Downloading ${title} needs Maven on PATH`)
  return maven
}

export interface Python {
  executable: string
  /** 15 for Python 3.15. */
  minor: number
}

/** Names the interpreter itself: a version manager's shim may pick another one in another folder. */
export async function findPython(command: string): Promise<Python | undefined> {
  const script = 'import sys; print(sys.version_info[1]); print(sys.executable)'
  const [minor, executable] = (await outputOf(command, '-c', script)).split('\n')
  return executable ? { executable, minor: Number(minor) } : undefined
}

export async function requirePython(title: string): Promise<Python> {
  const python = await findPython('python3')
  if (python && python.minor >= 15) return python
  throw missing(`${title} needs Python 3.15 or newer on PATH as python3`)
}

export async function requirePip(title: string, python: Python): Promise<void> {
  if (await outputOf(python.executable, '-m', 'pip', '--version')) return
  throw missing(`Downloading ${title} needs Python's pip`)
}
