import { consoleSettings, runConsole } from '../../console/service.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { type Define, useSettings } from '../command.ts'

export const define: Define = (command) => {
  const settings = useSettings(command, consoleSettings)
  command
    .description('Serve a read-only web page of the pipeline and the fleet, on loopback. It has no log-in.')
    .action(() => runConsole(settings(), shutdownSignal()))
}
