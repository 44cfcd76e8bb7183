import { once } from 'node:events'
import { request } from 'node:http'
import { type Browser, chromium } from 'playwright-core'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { findProgram } from '../../compose/launcher/prerequisites.ts'
import type { ServerControls } from '../../compose/launcher/server.ts'
import { mapOdom } from '../support/messages.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'

const executablePath = findProgram('chromium')
const MARKUP = '<img src=x onerror=document.title=1>'

let pipeline: Pipeline
let clickhouse: ServerControls
let address: string

beforeAll(async () => {
  const servers = await privateServers({ mosquitto: {}, clickhouse: {} })
  clickhouse = servers.clickhouse
  pipeline = await startPipeline({ env: { ...servers.env } })
  const command = pipeline.spawn(['console'], { CONSOLE_PORT: '0' })
  await once(command.child.stdout, 'data')
  address = /http:\S+/.exec(command.stdout)[0]
  return () => pipeline.stop().then(servers.stop)
})

async function statusOf(path: string, options = {}) {
  const [response] = await once(request(address.replace('localhost', '127.0.0.1') + path, options).end(), 'response')
  return response.resume().statusCode
}

test('it answers only GETs of its own files and queries, under its own name', async () => {
  expect(await statusOf('/api/robots')).toBe(200)
  expect(await statusOf('/api/robots', { headers: { host: 'localhost.example.com' } })).toBe(403)
  expect(await statusOf('/', { headers: { host: 'example.com' } })).toBe(403)
  expect(await statusOf('/api/robots', { method: 'POST' })).toBe(405)
  for (const path of ['/api/constructor', '/tsconfig.json', '/..%2fserver.js']) expect(await statusOf(path)).toBe(404)
  const injected = await fetch(`${address}/api/timeline?device=${encodeURIComponent("' OR 1 --\\")}`)
  expect(await injected.json()).toEqual([])
})

describe.skipIf(!process.env.CI && !executablePath)('in Chromium (skipped where it is not on PATH)', () => {
  let browser: Browser
  beforeAll(async () => {
    const args = ['--disable-background-networking', '--disable-component-update', '--disable-quic']
    browser = await chromium.launch({ executablePath, args })
    return () => browser.close()
  })

  async function open() {
    const page = await browser.newPage()
    const faults: string[] = []
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('request', (sent) => /^(data:|http:\/\/localhost:)/.test(sent.url()) || faults.push(sent.url()))
    onTestFinished(async () => {
      await page.close()
      expect(faults).toEqual([])
    })
    await page.goto(address)
    return { page, text: (selector: string) => expect.poll(() => page.locator(selector).innerText()) }
  }

  test('with no data it says so; then it shows a robot, its task, timeline and dead letter, all as text', async () => {
    const { page, text } = await open()
    await text('#robots').toContain('No robot has been heard yet')
    await text('#pipeline').toMatch(/decode[\s\S]*lag 0/)
    expect(await page.locator('#trouble').isVisible()).toBe(false)

    const root = `sys/eu/acme/${MARKUP}`
    const register = { msg_type: 'register', boot_id: 'b', seq: 1, ts: new Date().toISOString(), sw_version: MARKUP }
    await pipeline.publish(
      { topic: `${root}/uplink`, payload: register },
      {
        topic: `${root}/task/uplink`,
        payload: { task_id: 't1', status: 'failed', error_msg: MARKUP, timestamp: Date.now() },
      },
      {
        topic: `${root}/task/uplink`,
        payload: { task_id: 't2', status: 'running', progress_percent: 40, timestamp: Date.now() },
      },
      { topic: `${root}/alarm`, payload: '{' },
      // A clock that runs ahead keeps the pose recent, however slow the machine.
      mapOdom(MARKUP, 1, Date.now() + 600_000),
    )
    await text('#robots').toMatch(/busy/)
    await text('#tasks').toMatch(/running 40%/)
    await text('#tasks').toContain(`${MARKUP} · t1`)
    await text('#dead-letters').toMatch(/malformed_json\s+1\s/)
    await expect.poll(() => page.locator('#map').getAttribute('data-robots')).toBe('1')
    const markerColour = `{
      const map = document.querySelector('#map')
      const [red, green, blue] = map.getContext('2d').getImageData(map.width / 2, map.height / 2, 1, 1).data
      'rgb(' + [red, green, blue].join(', ') + ')'
    }`
    const listColour = await page.evaluate("getComputedStyle(document.querySelector('#robots .busy')).color")
    await expect.poll(() => page.evaluate(markerColour)).toBe(listColour)
    await page.locator('#map').click()
    await text('#timeline').toContain(`version ${MARKUP}`)
    expect([await page.title(), await page.locator('img').count()]).toEqual(['fleetstream', 0])
  })

  test('it shows 2,000 robots, and rides out ClickHouse going down', async () => {
    const fleet = Array.from({ length: 2000 }, (_, n) =>
      mapOdom(`amr-${n}`, 1, Date.now() + 600_000, { tenant: 'big', x: n }),
    )
    await pipeline.publish(fleet)
    await pipeline.settled()
    const { page, text } = await open()
    await expect.poll(() => page.locator('#map').getAttribute('data-robots')).toBe('2000')
    await text('#robots').toMatch(/1,80\d more/)
    await page.fill('#filter', 'AMR-1999')
    await text('#robots').toMatch(/^amr-1999\s[^\n]*$/)

    await clickhouse.kill()
    await text('#trouble').toMatch(/ClickHouse at .* is not available/)
    expect(await page.content()).not.toContain(new URL(pipeline.env.CLICKHOUSE_URL).password)
    await text('#robots').toContain('amr-1999')
    await clickhouse.restart()
    await expect.poll(() => page.locator('#trouble').isVisible()).toBe(false)
  })
})
