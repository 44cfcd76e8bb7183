import type { Protocol } from '../processors/decoder.ts'
import { deviceKey, locate } from '../proto/protocol.ts'

/** Which raw records are meant. Times are `received_at` in Unix milliseconds; `to` itself is left out. */
export interface Selection {
  readonly from?: number
  readonly to?: number
  /** A `device_key`. */
  readonly device?: string
  /** An MQTT topic filter. */
  readonly topic?: string
}

export type TopicTest = (topic: string) => boolean

const MOST_REMEMBERED_TOPICS = 250_000

/** A regular expression that JavaScript and ClickHouse read alike. */
export function filterPattern(filter: string): string {
  const levels = filter
    .split('/')
    .map((level) => (level === '+' ? '[^/]*' : level.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')))
  if (levels.at(-1) !== '#') return `^${levels.join('/')}$`
  // `a/#` also matches `a`.
  return levels.length === 1 ? '^' : `^${levels.slice(0, -1).join('/')}(/|$)`
}

/** Passes the topics whose device passes, and that match the filter. */
export function topicTest(
  protocols: readonly Protocol[],
  isWanted: (device: string) => boolean,
  filter = '#',
): TopicTest {
  const pattern = new RegExp(filterPattern(filter))
  const known = new Map<string, boolean>()
  return (topic) => {
    let passes = known.get(topic)
    if (passes === undefined) {
      const address = locate(protocols, topic)?.address
      passes = pattern.test(topic) && isWanted(address ? deviceKey(address) : '')
      if (known.size >= MOST_REMEMBERED_TOPICS) known.clear()
      known.set(topic, passes)
    }
    return passes
  }
}

/** Undefined when every topic is meant. */
export function selectedTopics(protocols: readonly Protocol[], { device, topic }: Selection): TopicTest | undefined {
  if (device === undefined && topic === undefined) return undefined
  return topicTest(protocols, (key) => device === undefined || key === device, topic)
}
