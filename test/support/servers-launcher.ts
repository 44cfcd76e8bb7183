import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { SHORT_RUN } from '../../compose/launcher/kafka.ts'
import { launch } from '../../compose/launcher/launch.ts'
import type { ServerProvider } from './servers-provider.ts'

/** Servers as child processes. Their folder is kept when they fail to start, since the error points at a log in it. */
export const launcherProvider: ServerProvider = {
  async start(wanted) {
    const dir = await mkdtemp(join(tmpdir(), 'fleetstream-test-'))
    // Kafka would look for topics to compact only every 15 s.
    const properties = { 'log.cleaner.backoff.ms': 1000, ...wanted.kafka?.properties }
    const kafka = wanted.kafka && { javaOptions: [SHORT_RUN], ...wanted.kafka, properties }
    const servers = await launch(dir, { ...wanted, kafka })
    void servers.died.then((failure) => console.error(failure.message))
    return {
      ...servers,
      async stop() {
        await servers.kill()
        await rm(dir, { recursive: true, force: true })
      },
    }
  },
}
