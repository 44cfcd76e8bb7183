import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { test as base, expect } from 'vitest'
import { parse } from 'yaml'
import { versions } from '../../compose/launcher/shared-files.ts'
import { dockerCompose, runTool, toolOrSkip } from '../support/tools.ts'

const test = base.extend({
  // As Compose itself reads them, with no settings of the user's.
  async services({ skip }, use) {
    const args = ['-f', 'compose/compose.yaml', '--profile', '*', 'config', '--format', 'json']
    const { services } = JSON.parse(`${await runTool(await toolOrSkip(dockerCompose, skip), args)}`)
    await use(services)
  },
})
const FETCHING = { timeout: 300_000 }

test(
  'images are pinned, ports are on loopback, and what stays running has a health check',
  FETCHING,
  ({ services }) => {
    for (const [name, { image, build, ports = [], restart, profiles, healthcheck }] of Object.entries(services)) {
      if (!build) expect(image, name).toMatch(/:v?\d+\.\d+\.\d+/)
      for (const { host_ip } of ports) expect(host_ip, name).toBe('127.0.0.1')
      if (restart === 'unless-stopped' && !profiles) expect(healthcheck?.test, name).toBeDefined()
    }
    expect(services.kafka.image).toBe(`apache/kafka:${versions.KAFKA_VERSION}`)
  },
)

test('every server keeps its data in a volume, and every mounted file exists', FETCHING, ({ services }) => {
  for (const name of ['mosquitto', 'kafka', 'clickhouse', 'prometheus', 'grafana']) {
    expect(services[name].volumes).toContainEqual(expect.objectContaining({ type: 'volume', source: name }))
  }
  const mounted = Object.values(services).flatMap(({ volumes = [] }) => volumes.filter(({ type }) => type === 'bind'))
  const paths = mounted.map(({ source }) => source)
  expect(paths.filter((path) => !existsSync(path))).toEqual([])
  expect(paths).toEqual(
    expect.arrayContaining([resolve('compose/mosquitto.conf'), resolve('compose/kafka.properties')]),
  )
})

test('passwords come only from generated files', FETCHING, ({ services }) => {
  const made = /for name in (.*); do/.exec(readFileSync('compose/containers/passwords.sh', 'utf8'))[1].split(' ')
  const settings = Object.values(services).flatMap(({ environment = {} }) => Object.entries(environment))
  const secrets = settings.filter(([name]) => /PASSWORD|SECRET/.test(name))
  expect(secrets.length).toBeGreaterThan(3)
  for (const [name, value] of secrets)
    expect(
      made.map((file) => `/passwords/${file}`),
      name,
    ).toContain(value)
  expect(settings.filter(([, value]) => /\/\/[^/@]*:[^/@]*@/.test(value))).toEqual([])
})

test('process and sink can be scaled, the bridge cannot, and Prometheus finds them all', FETCHING, ({ services }) => {
  for (const { container_name, ports, hostname } of [services.process, services.sink]) {
    expect([container_name, ports, hostname]).toEqual([undefined, undefined, undefined])
  }
  expect(services.bridge.container_name).toBeDefined()
  const [{ names, port }] = parse(readFileSync('compose/prometheus/prometheus.yml', 'utf8')).scrape_configs[0]
    .dns_sd_configs
  expect(names).toEqual(Object.keys(services).filter((name) => services[name].build && services[name].healthcheck))
  expect(readFileSync('compose/Dockerfile', 'utf8')).toContain(`METRICS_HOST=0.0.0.0 METRICS_PORT=${port}`)
})
