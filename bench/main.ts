import { existsSync } from 'node:fs'
import { Argument, Command, Option } from 'commander'
import { checked } from '../cli/command.ts'
import { Failure, UsageError } from '../runtime/errors.ts'
import { log } from '../runtime/log.ts'
import { integer } from '../runtime/parsers.ts'
import { isAbort, shutdownSignal } from '../runtime/shutdown.ts'
import { save } from './page.ts'
import type { Options, Suite } from './suite.ts'
import { suites } from './suites/index.ts'
import { targetTable } from './targets.ts'
import { workloads } from './workloads.ts'

/** Benchmarks that are programs of their own, beside this file. They get the rest of the command line. */
const PROGRAMS = /^(state|history|mappings|analytics)[\w-]*$/

function count(flag: string, about: string): Option {
  return new Option(`${flag} <n>`, about).argParser(checked(flag, integer(1, 1e9)))
}

async function runSuites(): Promise<void> {
  const list = Object.entries(suites).map(([name, { about }]) => `  ${name.padEnd(12)}${about}`)
  const command = new Command('npm run bench --')
    .description('Starts Mosquitto, Kafka and ClickHouse on loopback, and measures. Needs Linux.')
    .addArgument(new Argument('[suite...]').choices(Object.keys(suites)).default(['pipelines']))
    .addOption(count('--messages', 'messages in a run'))
    .addOption(count('--robots', 'robots that send them'))
    .addOption(count('--rounds', 'runs of each kind, of which the median counts'))
    .addOption(count('--partitions', 'partitions of each topic').default(4))
    .addOption(new Option('--workload <name>', 'kind of message').choices(Object.keys(workloads)).default('json'))
    .option('--only <pattern>', 'only the rows whose names match', (text) => new RegExp(text, 'i'), /./)
    .option('--no-warm-up', 'save the run that warms Kafka up, for a quick look')
    .option('--save', 'write the results into bench/results.json and docs/performance.md')
    .addHelpText('after', `\nSuites:\n${list.join('\n')}`)
    .parse()
  const options = { ...command.opts<Omit<Options, 'signal'>>(), signal: shutdownSignal() }
  const [names]: string[][] = command.processedArgs
  for (const [name, suite] of Object.entries<Suite<unknown>>(suites)) {
    if (!names?.includes(name)) continue
    const result = await suite.run(options)
    console.log(`\n${suite.about}\n\n${suite.show(result)}`)
    const targets = targetTable({ [name]: result })
    if (targets.includes('**')) console.log(`\n${targets}`)
    if (command.getOptionValue('save')) await save(name, result)
  }
}

log.level = 'error'
const [first = ''] = process.argv.slice(2)
try {
  if (PROGRAMS.test(first) && existsSync(new URL(`${first}.js`, import.meta.url))) {
    process.argv.splice(2, 1)
    await import(`./${first}.js`)
  } else await runSuites()
} catch (error) {
  if (!(error instanceof Failure || error instanceof UsageError || isAbort(error))) throw error
  console.error((error as Error).message)
  process.exitCode = 1
}
