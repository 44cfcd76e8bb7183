import { setTimeout as delay } from 'node:timers/promises'
import { Fleet } from '../../simulator/fleet.ts'
import { publish } from '../../simulator/publisher.ts'
import { FAULTY_FLEET } from '../faults/load.ts'
import { progressOf } from '../faults/observe.ts'
import type { Pipeline } from '../support/pipeline.ts'

const ROUND = 50_000
/** Well within the broker's queue, past which the promise ends. */
const MOST_UNBRIDGED = 300_000

/** A fleet that falls silent after each round of messages. */
export class MeteredFleet extends Fleet {
  limit = 0

  constructor(seed: number) {
    super({ ...FAULTY_FLEET, seed, robots: 300 })
  }

  override next() {
    return this.ledger.messages < this.limit ? super.next() : undefined
  }
}

/** Publishes round after round at QoS 1, and holds back while the bridge is far behind. */
export async function publishUntil(isDone: () => boolean, fleet: MeteredFleet, pipeline: Pipeline, rate: number) {
  for (let bridged = 0; !isDone();) {
    if (fleet.ledger.messages - bridged > MOST_UNBRIDGED) {
      const { committed, lag } = await progressOf(pipeline, 'decode')
      bridged = committed + lag
      if (fleet.ledger.messages - bridged > MOST_UNBRIDGED) await delay(500)
      continue
    }
    const before = fleet.ledger.messages
    fleet.limit = before + ROUND
    await publish(fleet, { url: pipeline.env.MQTT_URL ?? '', qos: 1, rate }).catch(async (error) => {
      // A round cannot begin while the broker restarts.
      if (fleet.ledger.messages > before) throw error
      await delay(500)
    })
  }
}
