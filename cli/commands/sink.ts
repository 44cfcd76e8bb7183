import { runSink, sinkSettings } from '../../sinks/stage.ts'
import type { Define } from '../command.ts'
import { serve } from '../serve.ts'

export const define: Define = (command) => {
  command.description(
    'Write decoded rows to ClickHouse in large inserts. Outages are waited out. Several can run at once.',
  )
  serve(command, sinkSettings, (settings) => [(signal) => runSink(settings, signal)])
}
