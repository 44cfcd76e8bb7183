import { readFileSync } from 'node:fs'
import { test as base, describe, expect } from 'vitest'
import { parse, parseAllDocuments } from 'yaml'
import { bridgeSettings } from '../../bridge/settings.ts'
import { parseEnvFile } from '../../runtime/env-file.ts'
import { readSettings } from '../../runtime/settings.ts'
import { helm as helmTool, runTool, toolOrSkip } from '../support/tools.ts'

const CHART = 'compose/helm/fleetstream'

const test = base.extend({
  helm: async ({ skip }, use) => use(await toolOrSkip(helmTool, skip)),
  // The objects for these values, as `Kind/name`.
  render: ({ helm }, use) =>
    use(async (values = {}, ...args) => {
      const text = await runTool(helm, ['template', 'fleetstream', CHART, '-f', '-', ...args], {
        input: JSON.stringify(values),
      })
      const objects = parseAllDocuments(`${text}`).map((document) => document.toJS())
      return Object.fromEntries(
        objects.map((one) => [`${one.kind}/${one.metadata.name.replace('fleetstream-', '')}`, one]),
      )
    }),
})

const containerOf = (workload) => workload.spec.template.spec.containers[0]
const envOf = (workload) => Object.fromEntries(containerOf(workload).env.map(({ name, value }) => [name, value]))

/** The settings that each pod of the StatefulSet would start with. */
function bridgesOf(objects) {
  const set = objects['StatefulSet/bridge']
  return Array.from({ length: set.spec.replicas }, (_, ordinal) => {
    const file = containerOf(set).args[1].replace('--env-file=/bridges/$(POD_NAME)', `${set.metadata.name}-${ordinal}`)
    const settings = readSettings(bridgeSettings, envOf(set), parseEnvFile(objects['ConfigMap/bridge'].data[file]))
    return [settings.MQTT_CLIENT_ID, settings.MQTT_TOPICS]
  })
}

describe('the Helm chart', { timeout: 300_000 }, () => {
  test("passes helm lint, and names the package's version", async ({ helm }) => {
    expect(`${await runTool(helm, ['lint', '--strict', CHART])}`).toContain('0 chart(s) failed')
    const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
    expect(parse(readFileSync(`${CHART}/Chart.yaml`, 'utf8')).appVersion).toBe(version)
  })

  test('migrates first, then runs each stage with probes and without root', async ({ render }) => {
    const objects = await render()
    expect(objects['Job/migrate'].metadata.annotations['helm.sh/hook']).toBe('pre-install,pre-upgrade')
    for (const name of ['StatefulSet/bridge', 'Deployment/process', 'Deployment/sink']) {
      const { selector, template } = objects[name].spec
      expect(template.metadata.labels).toMatchObject(selector.matchLabels)
      expect(template.spec.securityContext.runAsNonRoot).toBe(true)
      const { args, livenessProbe, readinessProbe } = containerOf(objects[name])
      expect([args[0], livenessProbe.httpGet.path, readinessProbe.httpGet.path]).toEqual([
        name.split('/')[1],
        '/healthz',
        '/readyz',
      ])
    }
    expect(bridgesOf(objects)).toEqual([['fleet-bridge', undefined]])
  })

  test('gives each bridge a client id and filters of its own, and a new one changes none', async ({ render }) => {
    const instances = [
      { topics: ['r/#', 'system/#'] },
      { topics: ['sys/eu/#'] },
      { topics: ['sys/us/#'], clientId: 'us #1' },
    ]
    const three = bridgesOf(await render({ settings: { TOPIC_PREFIX: 'site' }, bridge: { instances } }))
    expect(three).toEqual([
      ['site-bridge', ['r/#', 'system/#']],
      ['site-bridge-1', ['sys/eu/#']],
      ['us #1', ['sys/us/#']],
    ])
    const two = await render({ settings: { TOPIC_PREFIX: 'site' }, bridge: { instances: instances.slice(0, 2) } })
    expect(bridgesOf(two)).toEqual(three.slice(0, 2))
  })

  test.for([
    [{ bridge: { instances: [{ topics: ['r/#'] }, {}] } }, /each needs topics/],
    [{ bridge: { instances: [{ topics: ['a'] }, { topics: ['b'], clientId: 'fleet-bridge' }] } }, /same clientId/],
    [{ bridge: { replicas: 3 } }, /use bridge.instances/],
    [{ settings: { MQTT_CLIENT_ID: 'one' } }, /use bridge.instances/],
    [{ settings: { METRICS_PORT: 1 } }, /9464/],
    [{ autoscaling: { enabled: true } }, /prometheusUrl is needed/],
  ])('refuses %j', async ([values, message], { render }) => {
    await expect(render(values)).rejects.toThrow(message)
  })

  test("hands on settings as text, mounts the secret, and keeps the migration's log-in to itself", async ({
    render,
  }) => {
    const objects = await render({
      settings: { DEDUP_WINDOW: 1_000_000, MQTT_VERSION: '3.1.1', KAFKA_TLS: true, CLICKHOUSE_USERNAME: 'writer' },
      migrate: { settings: { CLICKHOUSE_USERNAME: 'admin' }, args: ['--yes'] },
      secret: 'log-ins',
    })
    const [sink, job] = [objects['Deployment/sink'], objects['Job/migrate']]
    expect(envOf(sink)).toMatchObject({
      DEDUP_WINDOW: '1000000',
      MQTT_VERSION: '3.1.1',
      KAFKA_TLS: 'true',
      CLICKHOUSE_USERNAME: 'writer',
    })
    expect([envOf(job).CLICKHOUSE_USERNAME, containerOf(job).args]).toEqual(['admin', ['migrate', '--yes']])
    for (const { spec } of [sink, job])
      expect(spec.template.spec.volumes).toEqual([{ name: 'secrets', secret: { secretName: 'log-ins' } }])
  })

  test('leaves the number of replicas to KEDA when asked, and installs the alerts', async ({ render }) => {
    const values = {
      autoscaling: { enabled: true, prometheusUrl: 'http://prometheus:9090' },
      monitoring: { podMonitor: true },
    }
    const objects = await render(values, '--set-file', 'monitoring.rules=compose/prometheus/alerts.yml')
    for (const name of ['process', 'sink']) {
      const { metadata, spec } = objects[`Deployment/${name}`]
      expect(spec.replicas).toBeUndefined()
      expect(objects[`ScaledObject/${name}`].spec.scaleTargetRef.name).toBe(metadata.name)
      expect(spec.template.metadata.labels).toMatchObject(objects['PodMonitor/fleetstream'].spec.selector.matchLabels)
    }
    expect(objects['PrometheusRule/fleetstream'].spec).toEqual(
      parse(readFileSync('compose/prometheus/alerts.yml', 'utf8')),
    )
  })
})
