// Programs that only tests need. Each is fetched on first use into the cache that holds the servers.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { pythonWith, systemProgram } from '../../compose/launcher/packages.ts'
import type { Program } from '../../compose/launcher/tether.ts'

export const kcat = () => systemProgram('kcat')

/** A Python that can import the SDK of ORO robots. */
export const inorbitPython = () => pythonWith('The InOrbit SDK', 'inorbit-edge', '3.4.0')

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
