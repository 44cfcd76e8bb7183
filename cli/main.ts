#!/usr/bin/env -S node --max-semi-space-size=8 --
// A larger young heap adds 50 MB to a stage and no speed. The `--` keeps Node.js from taking our `--env-file` for its own.
import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import { Failure, UsageError } from '../runtime/errors.ts'
import { catalogue } from './catalogue.ts'
import type { Define } from './command.ts'

async function run(args: string[]): Promise<void> {
  const { description, version } = createRequire(import.meta.url)('../../package.json')
  const program = new Command('fleetstream').description(description).version(version).exitOverride()
  program.enablePositionalOptions().showHelpAfterError('Add --help to see how it is used.')
  // The value of a mistyped option may be a password.
  program.configureOutput({ outputError: (text, write) => write(text.replace(/(unknown option '[^=]*)=.*'/s, "$1'")) })
  const wanted = args[0] === 'help' ? args[1] : args[0]
  for (const [name, summary] of Object.entries(catalogue)) {
    const command = program.command(name).summary(summary).description(`${summary}.`)
    if (name !== wanted) continue
    const { define }: { define: Define } = await import(`./commands/${name}.js`)
    define(command)
  }
  await program.parseAsync(args, { from: 'user' })
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
  if (error instanceof Error && error.name === 'AbortError') return 130
  const expected = error instanceof UsageError || error instanceof Failure
  console.error(`fleetstream: ${expected ? error.message : error instanceof Error ? error.stack : error}`)
  return error instanceof UsageError ? 2 : 1
}

// A reader such as `head` has seen enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : report(error)))

await run(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = report(error)
})
