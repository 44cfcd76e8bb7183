import { randomInt } from 'node:crypto'
import type { Protocol } from '../../processors/decoder.ts'
import type { MqttSettings } from '../../runtime/mqtt.ts'
import type { SettingValues } from '../../runtime/settings.ts'
import { aborted, childController, runTogether, type Service } from '../../runtime/shutdown.ts'
import { Fleet } from '../../simulator/fleet.ts'
import { publish } from '../../simulator/publisher.ts'
import { migrate } from '../../sinks/migrate.ts'
import { allStages, type pipelineSettings } from '../stages.ts'

/**
 * Migrates and runs every stage around `inner`. That starts once the bridge has subscribed, since the broker keeps
 * nothing for it before, and ends before the stages do, so that they take in its last messages.
 */
export async function runPipeline(
  settings: SettingValues<typeof pipelineSettings>,
  protocols: readonly Protocol[],
  inner: Service,
  signal: AbortSignal,
): Promise<void> {
  await migrate(settings, { signal })
  const subscribed = new AbortController()
  const runInner: Service = async (stageEnded) => {
    const stop = childController(signal)
    void aborted(stageEnded).then(() => stop.abort())
    await Promise.race([aborted(subscribed.signal), aborted(stop.signal)])
    if (!stop.signal.aborted) await inner(stop.signal)
  }
  await runTogether(
    [...allStages(settings, protocols, () => subscribed.abort()), runInner],
    new AbortController().signal,
  )
}

export function simulateFleet(mqtt: MqttSettings, signal: AbortSignal): Promise<void> {
  // With the last start's seed, the robots would repeat its ids and be taken for duplicates.
  const fleet = new Fleet({ start: Date.now(), seed: randomInt(2 ** 32), shutDown: true })
  return publish(fleet, { mqtt, speed: 1, signal })
}
