import { Option } from 'commander'
import { PROCESS_STAGES, type ProcessStage, processSettings, processStages } from '../../processors/stages.ts'
import type { Define } from '../command.ts'
import { protocolSettings, protocolsOf } from '../protocols.ts'
import { serve } from '../serve.ts'

export const define: Define = (command) => {
  command
    .description(
      'Decode raw messages into rows, and keep task state. It needs no disk: run as many as the raw topic has partitions.',
    )
    .addOption(new Option('--only <stage>', 'run one stage only').choices(PROCESS_STAGES))
  serve(command, { ...processSettings, ...protocolSettings }, async (settings) => {
    const stages = processStages(settings, await protocolsOf(settings))
    const { only } = command.opts<{ only?: ProcessStage }>()
    return only ? [stages[only]] : Object.values(stages)
  })
}
