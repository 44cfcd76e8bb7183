import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { promtool, runTool, toolOrSkip } from '../support/tools.ts'

const CASES = 'test/unit/alerts.test.yml'
const rules = parse(readFileSync('compose/prometheus/alerts.yml', 'utf8')).groups.flatMap((group) => group.rules)

test("promtool accepts the configuration, and the rules' tests pass", { timeout: 300_000 }, async ({ skip }) => {
  const tool = await toolOrSkip(promtool, skip)
  expect(`${await runTool(tool, ['check', 'config', 'compose/prometheus/prometheus.yml'])}`).toContain(
    `${rules.length} rules`,
  )
  const report = await runTool(tool, ['test', 'rules', CASES]).catch((error) => `${error.stdout}${error.stderr}`)
  expect(`${report}`).toMatch(/^\s*SUCCESS\s*$/m)
})

test.for(rules)('$alert fires in a test, and has an entry in the runbook', ({ alert, annotations }) => {
  const expected = parse(readFileSync(CASES, 'utf8')).tests.flatMap((one) =>
    one.promql_expr_test.flatMap((at) => at.exp_samples),
  )
  expect(expected.map(({ labels }) => /alertname="(\w+)"/.exec(labels)?.[1])).toContain(alert)
  expect(annotations.runbook).toBe(`docs/monitoring.md#${alert.toLowerCase()}`)
  expect(readFileSync('docs/monitoring.md', 'utf8')).toMatch(new RegExp(`^### ${alert}\n\n\\w`, 'm'))
})
