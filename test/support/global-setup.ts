import type { TestProject } from 'vitest/node'
import { buildIfStale } from '../../scripts/set-up.mjs'
import { provider } from './servers-provider.ts'

/** Runs once, and only when end-to-end files are selected. */
export default async function setUp(project: TestProject) {
  await buildIfStale()
  const servers = await provider.start({ mosquitto: {}, kafka: {}, clickhouse: {} })
  project.provide('sharedServers', servers.env)
  project.onTestsRerun(buildIfStale)
  return servers.stop
}
