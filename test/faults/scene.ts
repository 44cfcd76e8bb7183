import type { TestContext } from 'vitest'
import type { Env } from '../support/cli.ts'
import { type Pipeline, startPipeline } from '../support/pipeline.ts'
import { privateServers } from '../support/servers.ts'
import { startProxy } from './proxy.ts'

/** A broker of its own and a migrated pipeline with no stage, until the test ends. */
export async function setUp({ onTestFinished }: TestContext, env: Env = {}, mosquittoConfig: string[] = []) {
  const { mosquitto, stop } = await privateServers({ mosquitto: { config: mosquittoConfig } })
  onTestFinished(stop)
  const pipeline = await startPipeline({ env: { MQTT_URL: mosquitto.url, ...env }, stages: [] })
  onTestFinished(pipeline.stop)
  return { pipeline, mosquitto }
}

/** A proxy to the server at `url`, until the test ends. */
export async function proxyTo({ onTestFinished }: TestContext, url: string) {
  const proxy = await startProxy(url)
  onTestFinished(proxy.stop)
  return proxy
}

/** Bridge, processor and sink, each as a process of its own. */
export function startStages(pipeline: Pipeline, env: Env = {}) {
  return Promise.all([pipeline.start('bridge', env), pipeline.start('process', env), pipeline.start('sink', env)])
}
