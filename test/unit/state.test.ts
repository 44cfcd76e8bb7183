import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { MessageDecoder } from '../../processors/decode/message.ts'
import { wholeRow } from '../../processors/decode/stamp.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { PartitionState } from '../../processors/state/partition.ts'
import { orsusRobot } from '../support/orsus-robot.ts'
import { histories, messagesOf, modelTasks } from '../support/task-model.ts'

const T = Date.UTC(2026, 5)
const ARRIVED = T + 3_600_000
const bot = orsusRobot('bot')
const decoder = new MessageDecoder(builtInProtocols)

/** The rows of these messages, which arrive a millisecond apart. */
function eventsOf(messages: { topic: string; payload: object }[], { from = ARRIVED, retain = 0 } = {}) {
  return messages.flatMap(({ topic, payload }, offset) => {
    const header = `qos=1;retain=${retain};dup=0;receipt=r${from}-${offset}`
    const raw = { topic, payload: Buffer.from(JSON.stringify(payload)), header, partition: 0, offset }
    return decoder.decode({ ...raw, receivedAt: from + offset }).rows.map(wholeRow)
  })
}

/** A partition and its compacted topics. */
class Stage {
  readonly topics = { 'task-state': new Map<string, string>(), 'device-state': new Map<string, string>() }
  readonly skipped: string[] = []
  writes = 0
  state = this.#restored()

  readonly write = (topic, key, value) => {
    this.writes++
    if (value === null) this.topics[topic].delete(key)
    else this.topics[topic].set(key, value)
  }

  take(events) {
    for (const event of events) this.state['task_id' in event ? 'applyTaskEvent' : 'applyDeviceEvent'](event)
    this.state.drain(this.write)
    return this
  }

  restart() {
    this.state = this.#restored()
    return this
  }

  get tasks() {
    return [...this.topics['task-state']].sort().map(([, value]) => JSON.parse(value))
  }

  #restored() {
    const state = new PartitionState(
      () => true,
      (reason) => this.skipped.push(reason),
    )
    for (const [topic, records] of Object.entries(this.topics))
      for (const record of records) state.restore(topic, ...record)
    return state
  }
}

test('the order in Kafka, repeats there, batch sizes and restarts change nothing', async () => {
  const scenarios = histories(T, 30).chain((arrivals) => {
    // A message that comes again shares its raw partition with the first, so it is never ahead of it.
    const all = eventsOf(messagesOf(bot, arrivals))
    const firsts = all.filter((_, index) => arrivals.indexOf(arrivals[index]) === index)
    const shuffled = (events) => fc.shuffledSubarray(events, { minLength: events.length })
    return fc.tuple(
      fc.constant(arrivals),
      shuffled(firsts),
      shuffled(all),
      fc.iterator(fc.nat(4), { minLength: Infinity }),
    )
  })
  await fc.assert(
    fc.property(scenarios, ([arrivals, firsts, again, sizes]) => {
      const stage = new Stage()
      for (const left = [...firsts, ...again]; left.length > 0;) {
        const size = sizes.next().value
        if (size === 0) stage.restart()
        else stage.take(left.splice(0, size))
      }
      expect(stage.tasks).toMatchObject(modelTasks(arrivals))
    }),
    { seed: 5, numRuns: 400 },
  )
})

test('an earlier copy and a later decoding replace a report', () => {
  const progress = (progress_percent: number) => bot.task('t', 'running', 1000, { progress_percent })
  const [first, second, repeat] = eventsOf([progress(1), progress(2), progress(1)])
  const stage = new Stage().take([second, repeat])
  expect(stage.tasks).toMatchObject([{ progress_percent: 1 }])
  expect(stage.take([first]).tasks).toMatchObject([{ progress_percent: 2 }])
  expect(stage.take([{ ...second, status: 'failed' }]).tasks).toMatchObject([{ status: 'failed', finished: true }])
  expect(stage.restart().take([second]).tasks).toMatchObject([{ status: 'running', finished: false }])
})

test('only the first heartbeat of a boot, and no repeat, is written', () => {
  const events = eventsOf([bot.task('t', 'running', T), ...[1, 2, 3, 4].map((seq) => bot.heartbeat('a', seq))])
  const stage = new Stage().take(events.slice(0, 2))
  expect(stage.writes).toBe(2)
  expect(stage.take(events).writes).toBe(2)
})

test('records stay small, whatever a robot sends', () => {
  const stage = new Stage().take(
    eventsOf([
      ...Array.from({ length: 3000 }, (_, step) => bot.task('t', 'running', T + step)),
      ...Array.from({ length: 1000 }, (_, boot) => bot.register(`boot-${boot}`)),
      bot.task('wordy', 'failed', T, { error_msg: `x${'😀'.repeat(100_000)}` }),
      bot.task('x'.repeat(5000), 'running', T),
    ]),
  )
  expect(stage.tasks).toMatchObject([{ needs_reconcile: true }, { error_msg: `x${'😀'.repeat(999)}` }])
  expect(stage.skipped).toEqual(['long_task_id'])
  expect(stage.topics['task-state'].get(`${bot.key}/t`)?.length).toBeLessThan(5000)
  expect(stage.topics['device-state'].get(bot.key)?.length).toBeLessThan(5000)
})

test('only finished tasks expire, by arrival, and neither kind of replay revives them', () => {
  const messages = [
    bot.task('open', 'running', T),
    bot.task('done', 'running', T),
    bot.task('done', 'completed', T + 1),
  ]
  const stage = new Stage().take(eventsOf(messages))
  stage.state.expire(ARRIVED, stage.write)
  expect(stage.tasks).toHaveLength(2)
  stage.state.expire(ARRIVED + 10, stage.write)
  stage.restart().take(eventsOf(messages))
  stage.take(eventsOf(messages.slice(2), { from: ARRIVED + 50, retain: 1 }))
  stage.take(eventsOf([bot.task('new', 'running', T)], { from: ARRIVED + 60 }))
  expect(stage.tasks.map(({ task_id }) => task_id)).toEqual(['new', 'open'])
})
