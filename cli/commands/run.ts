import { expectStages } from '../../runtime/health.ts'
import { runTogether } from '../../runtime/shutdown.ts'
import { migrate } from '../../sinks/migrate.ts'
import type { Define } from '../command.ts'
import { protocolsOf } from '../protocols.ts'
import { serve } from '../serve.ts'
import { allStages, pipelineSettings } from '../stages.ts'

export const define: Define = (command) => {
  command.description('Migrate, then run every stage in this process, against your own servers.')
  serve(command, pipelineSettings, (settings) => [
    async (signal) => {
      expectStages()
      const protocols = await protocolsOf(settings)
      await migrate(settings, { signal })
      await runTogether(allStages(settings, protocols), signal)
    },
  ])
}
