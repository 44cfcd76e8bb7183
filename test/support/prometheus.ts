import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parse, stringify } from 'yaml'
import { LOOPBACK, randomPort } from '../../compose/launcher/ports.ts'
import { Server, writePrivateFiles } from '../../compose/launcher/server.ts'
import type { Program } from '../../compose/launcher/tether.ts'

/** A Prometheus with Compose's rules, which scrapes this port every second. */
export async function startPrometheus(program: Program, targetPort: number) {
  const dir = await mkdtemp(join(tmpdir(), 'fleetstream-prometheus-'))
  const shipped = parse(await readFile('compose/prometheus/prometheus.yml', 'utf8'))
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: shipped.rule_files.map((name: string) => resolve('compose/prometheus', name)),
    scrape_configs: [{ job_name: 'any', static_configs: [{ targets: [`${LOOPBACK}:${targetPort}`] }] }],
  }
  await writePrivateFiles(dir, { 'prometheus.yml': stringify(config) })
  const port = await randomPort()
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${LOOPBACK}:${port}`]
  const readyLine = 'Server is ready to receive web requests'
  const server = new Server({ name: 'Prometheus', program: { ...program, args }, dir, ports: [port], readyLine })
  await server.start()
  return {
    /** The series of an instant query. Throws when Prometheus refuses it. */
    async query(query: string): Promise<{ metric: Record<string, string>; value: number }[]> {
      const answer = await (
        await fetch(`http://${LOOPBACK}:${port}/api/v1/query?${new URLSearchParams({ query })}`)
      ).json()
      if (answer.status !== 'success') throw new Error(`${query}: ${answer.error}`)
      return answer.data.result.map(({ metric, value }) => ({ metric, value: Number(value[1]) }))
    },
    async stop() {
      await server.kill()
      await rm(dir, { recursive: true, force: true })
    },
  }
}
