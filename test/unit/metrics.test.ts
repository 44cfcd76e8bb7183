import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { catalogue } from '../../cli/catalogue.ts'
import { registry } from '../../runtime/metrics.ts'

// A metric is declared where it is used, so loading every command declares them all.
for (const name of Object.keys(catalogue)) await import(`../../cli/commands/${name}.ts`)
const metrics = registry.getMetricsAsArray()

const texts = ['compose', 'docs']
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)))
  .filter((path) => /\.(md|ya?ml|json|tpl)$/.test(path))

test('no rule, dashboard, chart or page names a metric that is not exported', () => {
  const series = metrics.flatMap(({ name, type }) =>
    `${type}` === 'histogram' ? ['', '_bucket', '_sum', '_count'].map((suffix) => name + suffix) : [name],
  )
  const named = texts.flatMap((path) =>
    [...readFileSync(path, 'utf8').matchAll(/\bfleetstream_[a-z]+_\w+/g)].map(([name]) => ({ path, name })),
  )
  expect(named.length).toBeGreaterThan(metrics.length)
  expect(named.filter(({ name }) => !series.includes(name))).toEqual([])
})

test('docs/monitoring.md lists every metric with its labels', () => {
  const rows = readFileSync('docs/monitoring.md', 'utf8').matchAll(/^\| `(fleetstream_\w+)` \|(.*?)\|/gm)
  const listed = [...rows].map(([, name, labels]) => [name, labels.match(/\w+/g) ?? []])
  expect(Object.fromEntries(listed)).toEqual(
    Object.fromEntries(metrics.map(({ name, labelNames }) => [name, labelNames])),
  )
})

test('every label has few values, so none names a device', () => {
  const labels = new Set(metrics.flatMap(({ labelNames }) => labelNames))
  expect([...labels].sort()).toEqual(['kind', 'outcome', 'reason', 'server', 'stage', 'table', 'topic'])
})
