import { afterAll, beforeAll, expect, test } from 'vitest'
import { Fleet } from '../../simulator/fleet.ts'
import { VIEW_DETAILS } from '../../simulator/ledger.ts'
import { publish } from '../../simulator/publisher.ts'
import { SIMULATED_PROTOCOLS } from '../../simulator/robots/index.ts'
import { eventually } from '../support/eventually.ts'
import { expectLedger } from '../support/ledger.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'

let pipeline: Pipeline
beforeAll(async () => {
  pipeline = await startPipeline()
})
afterAll(() => pipeline.stop())

const start = Date.now() - 3_600_000
const faults = { repeat: 0.1, reorder: 0.1, corrupt: 0.02 }
const send = (fleet: Fleet) => publish(fleet, { url: pipeline.env.MQTT_URL ?? '', qos: 1 })

test('the views hold what a fleet sent through repeats, reordering and corruption', async () => {
  const fleet = new Fleet({
    start,
    protocols: SIMULATED_PROTOCOLS,
    durationMs: 600_000,
    mishaps: 5,
    shutDown: true,
    ...faults,
  })
  await send(fleet)
  for (const view of Object.keys(VIEW_DETAILS)) expect(fleet.ledger.rows(view), view).toBeGreaterThan(0)
  await pipeline.settled()
  await expectLedger(pipeline.query, fleet.ledger, { exactReceipts: true })
})

test('the ledger notices a lost, an extra and a changed row', async () => {
  const options = { start, name: 'sim-few', robots: 1, protocols: ['orsus'], messages: 50, mishaps: 0 } as const
  await send(new Fleet(options))
  const compare = (changes: object) => {
    const fleet = new Fleet({ ...options, ...changes })
    Array.from(fleet)
    return expectLedger(pipeline.query, fleet.ledger)
  }
  await eventually(() => compare({}))
  await expect(compare({ messages: 60 })).rejects.toThrow(/sim-few-amr-1: \d+ rows for \d+ sent, \d+ lost/)
  await expect(compare({ messages: 40 })).rejects.toThrow(/\d+ too many/)
  await expect(compare({ start: start + 1 })).rejects.toThrow(/other times or values/)
})

test('two shifts of `fleetstream simulate` with one seed add up, as their summaries say', async () => {
  const summaries = []
  for (const age of ['30m', '20m']) {
    const args = `simulate --name shifts --robots 4 --start ${age} --duration 2m --qos 1 --json`
    const { code, stdout, stderr } = await pipeline.cli(args.split(' '))
    expect(code, stderr).toBe(0)
    summaries.push(JSON.parse(stdout))
  }
  await pipeline.settled()
  const [first, second] = summaries
  for (const view of Object.keys(first.rows)) {
    const stored = await pipeline.count(`${view} WHERE device_id LIKE 'shifts-%'`)
    expect(stored, view).toBe(first.rows[view] + second.rows[view])
  }
})
