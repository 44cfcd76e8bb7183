// Programs that only tests need. Each is fetched on first use into the cache that holds the servers.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { TestContext } from 'vitest'
import { cached } from '../../compose/launcher/cache.ts'
import { pythonWith, systemProgram } from '../../compose/launcher/packages.ts'
import { findProgram, findPython, outputOf } from '../../compose/launcher/prerequisites.ts'
import type { Program } from '../../compose/launcher/tether.ts'
import { messageOf } from '../../runtime/errors.ts'

export const kcat = () => systemProgram('kcat')

/** A Python that can import the SDK of ORO robots, which runs on 3.10 to 3.13 only. */
export async function inorbitPython() {
  const installed = await Promise.all([13, 12, 11, 10].map((minor) => findPythonWithPip(`python3.${minor}`)))
  const python = installed.find(Boolean) ?? (await findPython((await fromConda('python3.13', 'python=3.13')).command))
  if (!python) throw new Error('The Python from conda-forge does not start.')
  return pythonWith(python, 'The InOrbit SDK', 'inorbit-edge', '3.4.0')
}

async function findPythonWithPip(command: string) {
  return (await outputOf(command, '-m', 'pip', '--version')) ? findPython(command) : undefined
}

export const prometheus = () => systemProgram('prometheus')
export const promtool = () => systemProgram('promtool', 'prometheus')
export const helm = () => condaProgram('helm', 'kubernetes-helm')
export const dockerCompose = () => condaProgram('docker-compose', 'docker-compose')

/** The installed program or, with micromamba, conda-forge's. */
async function condaProgram(name: string, condaPackage: string): Promise<Program> {
  const installed = findProgram(name)
  // Debian's docker-compose is still version 1, which cannot read today's files.
  if (installed && !/^1\./.test(await outputOf(installed, 'version', '--short')))
    return { command: installed, args: [], env: {} }
  return fromConda(name, condaPackage)
}

async function fromConda(name: string, condaPackage: string): Promise<Program> {
  const folder = await cached({
    key: `${name}-conda`,
    title: name,
    check() {
      if (!findProgram('micromamba'))
        throw new Error(`${name} is not on PATH or too old, and there is no micromamba to fetch it.`)
    },
    fetch: ({ target, run }) =>
      run(
        'micromamba',
        'create',
        '-yq',
        '-p',
        join(target, 'env'),
        '--override-channels',
        '-c',
        'conda-forge',
        condaPackage,
      ),
  })
  return { command: join(folder, 'env/bin', name), args: [], env: {} }
}

/** For a tool that not every machine can get. Without it the test is skipped with the reason or, in CI, fails. */
export async function toolOrSkip(tool: () => Promise<Program>, skip: TestContext['skip']) {
  return tool().catch((error) => {
    if (process.env.CI) throw error
    console.warn(`Skipped: ${messageOf(error)}`)
    return skip(messageOf(error))
  })
}

/** Runs a tool to its end and returns the bytes of its output. Rejects, with its errors, when it fails. */
export async function runTool(tool: Program, args: string[], options: { input?: string | Buffer; env?: object } = {}) {
  const running = promisify(execFile)(tool.command, [...tool.args, ...args], {
    env: { ...process.env, ...tool.env, ...options.env },
    encoding: 'buffer',
    maxBuffer: 256 * 1024 * 1024,
    timeout: 180_000,
  })
  running.child.stdin?.end(options.input)
  return (await running).stdout
}
