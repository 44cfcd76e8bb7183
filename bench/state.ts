import { Argument, Command } from 'commander'
import { checked } from '../cli/command.ts'
import { table } from '../docs/generate/markdown.ts'
import { integer } from '../runtime/parsers.ts'
import { shutdownSignal } from '../runtime/shutdown.ts'
import { withRig } from './rig.ts'
import { measureStage } from './state-stage.ts'
import { measureViews } from './state-views.ts'

const parts = {
  views: { measure: measureViews, tasks: 1_000_000 },
  stage: { measure: measureStage, tasks: 100_000 },
}

const command = new Command('npm run bench -- state')
  .description('Times the views of current state, and the state stage.')
  .addArgument(new Argument('[part]').choices(Object.keys(parts)))
  .option('--robots <n>', 'robots in the fleet', checked('--robots', integer(1, 1e6)), 2000)
  .option('--tasks <n>', 'a million for the views and 100,000 for the stage', checked('--tasks', integer(1, 1e9)))
  .option('--partitions <n>', 'partitions of each topic', checked('--partitions', integer(1, 1000)), 12)
  .parse()
const options = command.opts<{ robots: number; tasks?: number; partitions: number }>()

await withRig(shutdownSignal(), async (rig) => {
  for (const [part, { measure, tasks }] of Object.entries(parts)) {
    if ((command.args[0] ?? part) !== part) continue
    const rows = await rig.withName((name) => measure({ rig, name, ...options, tasks: options.tasks ?? tasks }))
    console.log(`\n${table([part, 'Result'], rows)}`)
  }
})
