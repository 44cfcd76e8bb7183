import { setTimeout as delay } from 'node:timers/promises'
import { expect } from 'vitest'
import type { ServerControls } from '../../compose/launcher/server.ts'
import type { Random } from '../../simulator/random.ts'
import type { startProxy } from '../faults/proxy.ts'
import type { Env, Fleetstream } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import type { Pipeline } from '../support/pipeline.ts'

/** Does harm, and undoes whatever a supervisor or the passing of time would. */
type Fault = (random: Random) => Promise<unknown>

/** One target's faults follow each other. Those of different targets overlap as they happen to. */
export interface Target {
  readonly name: string
  readonly meanGapSeconds: number
  readonly faults: Record<string, Fault>
}

export function seconds(random: Random, least: number, most: number) {
  return delay(random.between(least, most) * 1000)
}

/** A stage that is started again after each fault that ends it, and after nothing else. */
export class Supervised {
  process: Fleetstream
  slowestDrainMs = 0
  readonly #start: () => Fleetstream

  constructor(pipeline: Pipeline, name: string, env: Env = {}) {
    this.#start = () => pipeline.spawn([name], env)
    this.process = this.#start()
  }

  readonly faults: Record<string, Fault> = {
    SIGKILL: async () => {
      expect(await this.process.stop('SIGKILL'), this.process.stderr).toBe('SIGKILL')
      this.process = this.#start()
    },
    SIGTERM: async () => {
      await this.#drain(this.process)
      this.process = this.#start()
    },
    // Some freezes outlast the session of a group's member, which then wakes without its partitions.
    frozen: async (random) => {
      expect(this.process.child.kill('SIGSTOP'), this.process.stderr).toBe(true)
      await seconds(random, 1, 15)
      this.process.child.kill('SIGCONT')
    },
  }

  readonly scale: Fault = async (random) => {
    const extra = this.#start()
    await seconds(random, 4, 10)
    await this.#drain(extra)
  }

  async #drain(stage: Fleetstream) {
    // By then it listens for signals.
    await stage.logged(/serving metrics/)
    const began = Date.now()
    expect(await stage.stop('SIGTERM'), stage.stderr).toBe(0)
    this.slowestDrainMs = Math.max(this.slowestDrainMs, Date.now() - began)
  }
}

export function freeze(server: ServerControls, mostSeconds: number): Fault {
  return async (random) => {
    await server.freeze()
    await seconds(random, 2, mostSeconds)
    await server.thaw()
  }
}

export function crash(server: ServerControls): Fault {
  return async () => {
    await server.kill()
    await server.restart()
  }
}

/** Breaks a connection in the middle of the next large chunk. */
export function cut(proxy: Awaited<ReturnType<typeof startProxy>>, direction: 'toClient' | 'toServer'): Fault {
  return async () => {
    const { cuts } = proxy
    proxy[direction] = (chunk) => {
      if (chunk.length < 1500) return chunk
      proxy[direction] = undefined
      return chunk.subarray(0, chunk.length / 2)
    }
    await eventually(() => expect(proxy.cuts).toBeGreaterThan(cuts), 240_000)
  }
}
