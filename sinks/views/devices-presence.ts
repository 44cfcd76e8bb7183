import { HEARTBEAT_FACTS, heartbeats } from '../../proto/records/heartbeats.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import { storageName } from '../schema/storage.ts'
import { FINAL_SETTINGS } from './event-views.ts'
import { DEVICE } from './state-sql.ts'

const STORED = storageName(deviceEvents.name)

const { flag, summary } = heartbeats

const OTHER_FACTS = ['hostname', 'device_type', 'model', 'capabilities'] as const
/** What a robot says of itself. */
export const FACTS = [...HEARTBEAT_FACTS, ...OTHER_FACTS] as const

export const BEATS_BY_BOOT = `
SELECT ${summary.keys.join(', ')}, max(${summary.maxima.first_version}) AS first_version, max(${summary.maxima.top}) AS top
FROM ${STORED} WHERE ${flag} = 1 GROUP BY ${summary.keys.join(', ')}`

/**
 * Device events, with all the heartbeats of a boot standing as one: that of highest `seq`, as it first arrived. They
 * are read without FINAL, which a maximum does not need, so that the table's projection can answer.
 */
const EVENTS = `
SELECT ${DEVICE}, channel, toString(kind) AS event, boot_id, ifNull(seq, 0) AS place, -version AS arrival,
  arrival AS first_arrival, toString(origin) AS source, ${FACTS.map((name) => `toString(${name}) AS said_${name}`).join(', ')}
FROM ${STORED} FINAL WHERE ${flag} = 0 ${FINAL_SETTINGS}
UNION ALL
SELECT ${DEVICE}, '', 'heartbeat', boot_id, top.1, -top.2, -first_version, 'robot',
  ${[...HEARTBEAT_FACTS.map((_, index) => `toString(top.${index + 4})`), ...OTHER_FACTS.map(() => "''")].join(', ')}
FROM (${BEATS_BY_BOOT})`

export const IS_REPLAY = "source IN ('retained', 'retained_by_receipt')"
const SHOWS_BOOT = "event IN ('register', 'heartbeat') AND boot_id != ''"

/** Two words as one number: ClickHouse compares tuples ten times slower. */
const ranked = (high: string, low: string): string => `(bitShiftLeft(toInt128(${high}), 64) + ${low})`
const SAYING = ranked('place', 'arrival')
const BOOT_RANK = ranked('seen', "if(boot = '', 0, cityHash64(boot))")

/** One row per boot and topic. All times are arrivals, and 0 is never. */
const BY_TOPIC = `
SELECT ${DEVICE}, boot_id,
  minOrNullIf(first_arrival, ${SHOWS_BOOT}) AS topic_seen,
  minOrNullIf(first_arrival, boot_id != '') AS topic_named,
  maxIf((place, -arrival), ${SHOWS_BOOT}) AS topic_top,
  maxIf(arrival, event = 'offline') AS topic_offline,
  maxIf(arrival, event = 'offline' AND source = 'robot') AS topic_farewell,
  maxIf(arrival, event != 'offline' AND NOT ${IS_REPLAY}) AS topic_live_up,
  maxIf(arrival, event != 'offline' AND ${IS_REPLAY}) AS topic_replayed_up,
  maxIf(arrival, event = 'offline' AND ${IS_REPLAY}) AS topic_replayed_down,
  ${FACTS.map((name) => `argMaxIf(said_${name}, ${SAYING}, said_${name} != '') AS topic_${name}`).join(',\n  ')},
  ${FACTS.map((name) => `maxIf(${SAYING}, said_${name} != '') AS rank_${name}`).join(',\n  ')}
FROM (${EVENTS}) GROUP BY ${DEVICE}, boot_id, channel`

/** A later replay on the same topic shows that the retained will is gone. */
const BY_BOOT = `
SELECT ${DEVICE}, boot_id AS boot, ifNull(min(topic_seen), 0) AS seen, min(topic_named) AS named,
  -maxIf(topic_top, topic_seen IS NOT NULL).2 AS top, max(topic_offline) AS offline, max(topic_farewell) AS farewell,
  max(topic_live_up) AS live_up, max(topic_replayed_up) AS replayed_up,
  maxIf(topic_replayed_down, topic_replayed_down > topic_replayed_up) AS replayed_down,
  ${FACTS.map((name) => `argMaxIf(topic_${name}, rank_${name}, topic_${name} != '') AS boot_${name}`).join(',\n  ')}
FROM (${BY_TOPIC}) GROUP BY ${DEVICE}, boot_id`

/**
 * One row per device that has device events. `interrupted` is when it last went offline or rebooted. A will that
 * names no boot counts for the current one.
 */
export const PRESENCE = `
SELECT ${DEVICE}, max(seen) AS boot_seen, if(boot_seen > 0, argMax(boot, ${BOOT_RANK}), '') AS current_boot,
  if(boot_seen > 0, greatest(argMax(offline, ${BOOT_RANK}), maxIf(offline, boot = '')), max(offline)) AS last_offline,
  argMax(top, ${BOOT_RANK}) AS last_beat, max(farewell) AS last_farewell, max(live_up) AS last_live_up,
  max(replayed_up) AS last_replayed_up, max(replayed_down) AS last_replayed_down,
  arrayCount(arrival -> arrival <= boot_seen, groupArray(named)) > 1 AS has_rebooted,
  greatest(last_offline, if(has_rebooted, boot_seen, 0)) AS interrupted,
  ${FACTS.map((name) => `argMaxIf(boot_${name}, ${BOOT_RANK}, boot_${name} != '') AS known_${name}`).join(',\n  ')}
FROM (${BY_BOOT}) GROUP BY ${DEVICE}`
