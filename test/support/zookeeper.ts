import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { SHORT_RUN } from '../../compose/launcher/kafka.ts'
import { javaWith } from '../../compose/launcher/packages.ts'
import { LOOPBACK, randomPort } from '../../compose/launcher/ports.ts'
import { Server, writePrivateFiles } from '../../compose/launcher/server.ts'

export async function startZooKeeper() {
  const java = await javaWith('ZooKeeper', [
    ['org.apache.zookeeper', 'zookeeper', '3.9.3'],
    ['io.dropwizard.metrics', 'metrics-core', '4.1.12.1'],
    ['org.xerial.snappy', 'snappy-java', '1.1.10.5'],
  ])
  const [dir, port] = [await mkdtemp(join(tmpdir(), 'fleetstream-zookeeper-')), await randomPort()]
  const config = ['dataDir=data', `clientPort=${port}`, `clientPortAddress=${LOOPBACK}`, 'admin.enableServer=false']
  await writePrivateFiles(dir, { 'zoo.cfg': [...config, 'forceSync=no'].join('\n') })
  const args = [...java.args, SHORT_RUN, '-Xmx128m', 'org.apache.zookeeper.server.ZooKeeperServerMain', 'zoo.cfg']
  const server = new Server({ name: 'ZooKeeper', program: { ...java, args }, dir, ports: [port] })
  await server.start()
  return {
    port,
    async stop() {
      await server.kill()
      await rm(dir, { recursive: true, force: true })
    },
  }
}
