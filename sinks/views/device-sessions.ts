import { column } from '../../proto/records/column.ts'
import { heartbeats } from '../../proto/records/heartbeats.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import { storageName } from '../schema/storage.ts'
import { ACTIVE } from './devices.ts'
import { BEATS_BY_BOOT, IS_REPLAY } from './devices-presence.ts'
import { FINAL_SETTINGS } from './event-views.ts'
import { DEVICE, millisecondsBetween, selectList, timeOfArrival } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

const STORED = storageName(deviceEvents.name)
const { flag } = heartbeats
/** A broker replays all that it retains within this, as an arrival. */
const ONE_REPLAY = 60_000 * 2 ** 20

const columns = {
  ...deviceColumns,
  online_from: column.time('When the message that opened the session arrived.'),
  online_to: column.nullable(column.time('When its will, or the next boot, arrived. Null while it is open.')),
  duration_ms: column.nullable(column.int64('Milliseconds from `online_from` to `online_to`. Null while it is open.')),
  end_reason: column.nullable(
    column.label("The will's reason, `offline` if it gave none, or `reboot` if no will came. Null while it is open."),
  ),
  boot_id: column.text('A boot has several sessions if the robot reconnects. Empty where the protocol has none.'),
  sw_version: deviceEvents.columns.sw_version,
  first_ts: column.time("The `ts` of the message that opened it: the start on the robot's own clock, if it said."),
}

/** Boots that beat again after a will, with no register to say since when. Only their heartbeats are read. */
const RESUMED_BOOTS = `
SELECT device_key, boot_id FROM (
  SELECT device_key, boot_id, arraySort(groupArray((-version, kind = 'offline'))) AS events,
    arrayFirst((event, next) -> event.2 AND next, events, arrayPushBack(arrayPopFront(events.2), 1)).1 AS will
  FROM ${STORED} FINAL WHERE ${flag} = 0 AND boot_id != '' GROUP BY device_key, boot_id HAVING will > 0 ${FINAL_SETTINGS}
) AS wills JOIN (${BEATS_BY_BOOT}) AS beats USING (device_key, boot_id) WHERE -top.2 > will`

const storedEvents = (where: string): string => `
SELECT ${DEVICE}, boot_id, -version AS arrival, ts, kind != 'offline' AS is_up, ${flag} AS is_beat, seq AS place,
  toString(origin) AS source, toString(reason) AS why, toString(sw_version) AS said_version
FROM ${STORED} FINAL WHERE ${where} ${FINAL_SETTINGS}`

/** The first and the highest heartbeat of a boot stand for the others. */
const EVENTS = `${storedEvents(`${flag} = 0`)}
UNION ALL ${storedEvents(`${flag} = 1 AND (device_key, boot_id) IN (${RESUMED_BOOTS})`)}
UNION ALL
SELECT ${DEVICE}, boot_id, beat.1, ${timeOfArrival('beat.1')}, 1, 1, beat.2, 'robot', '', toString(top.5)
FROM (${BEATS_BY_BOOT}) ARRAY JOIN [(-first_version, toInt64(-1)), (-top.2, top.1)] AS beat`

const upToHere = (keys: string, order = 'arrival, place'): string =>
  `(PARTITION BY ${keys} ORDER BY ${order} ROWS UNBOUNDED PRECEDING)`
const BOOT = `${DEVICE}, boot_id`

/** A message that was overtaken by a later one of its boot is no sign of life. */
const IN_BOOT = `
SELECT *, minIf(arrival, is_up AND boot_id != '') OVER so_far AS boot_seen,
  ifNull(place >= maxIf(place, is_up) OVER so_far, 1) AS is_newest,
  maxIf(arrival, is_beat) OVER (PARTITION BY ${BOOT}) AS last_beat
FROM (${EVENTS}) WINDOW so_far AS ${upToHere(BOOT)}`

const IS_LIVE = `NOT is_beat AND NOT ${IS_REPLAY}`

const IN_DEVICE = `
SELECT *, max(boot_seen) OVER so_far AS current_boot_seen,
  lagInFrame(is_up, 1) OVER so_far AND lagInFrame(is_up, 2) OVER so_far AS follows_reconnect,
  argMinIf(if(is_up, 'up', 'down'), arrival, ${IS_LIVE}) OVER later AS next_live,
  maxIf(arrival, NOT is_up AND ${IS_REPLAY}) OVER so_far AS replayed_will_before,
  minIf(arrival, NOT is_up AND ${IS_REPLAY}) OVER later AS replayed_will_after
FROM (${IN_BOOT})
WINDOW so_far AS ${upToHere(DEVICE)},
  later AS (PARTITION BY ${DEVICE} ORDER BY arrival DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)`

/** The robot carried on without saying that it was back: the will is an old one, or that of its old socket. */
const IS_STALE_WILL = `next_live != 'up' AND if(protocol = 'oro', last_data, last_beat) > arrival
  AND (${IS_REPLAY} OR (protocol = 'oro' AND source = 'will' AND (next_live = '' OR follows_reconnect)))`

/** Where status and will are retained on two topics, the will beats the status. */
const IS_STALE_STATUS = `${IS_REPLAY} AND protocol != 'oro' AND boot_id = ''
  AND least(abs(replayed_will_before - arrival), abs(replayed_will_after - arrival)) < ${ONE_REPLAY}`

const CHANGES = `
SELECT ${BOOT}, arrival, place, ts, is_up, why, said_version,
  is_up AND (NOT lagInFrame(is_up) OVER so_far OR if(boot_id = '',
    said_version != '' AND known_version NOT IN ('', said_version), boot_id != known_boot)) AS opens,
  anyLastIf(said_version, said_version != '') OVER before AS known_version,
  anyLastIf(boot_id, is_up) OVER before AS known_boot
FROM (${IN_DEVICE}) AS events LEFT JOIN (SELECT ${DEVICE}, last_data FROM (${ACTIVE})) AS active USING (${DEVICE})
WHERE (boot_id = '' OR boot_seen = current_boot_seen)
  AND if(is_up, is_newest AND NOT (${IS_STALE_STATUS}), NOT (${IS_STALE_WILL}))
WINDOW so_far AS ${upToHere(DEVICE)},
  before AS (PARTITION BY ${DEVICE} ORDER BY arrival, place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
SETTINGS join_use_nulls = 0`

const SESSIONS = `
SELECT ${DEVICE}, opened, argMin(boot_id, arrival) AS boot, argMin(ts, (arrival, -place)) AS opened_ts,
  argMinIf(said_version, arrival, is_up AND said_version != '') AS own_version,
  minIf(arrival, NOT is_up) AS closed, argMinIf(why, arrival, NOT is_up) AS closed_why
FROM (SELECT *, maxIf(arrival, opens) OVER ${upToHere(DEVICE)} AS opened FROM (${CHANGES}))
WHERE opened > 0 GROUP BY ${DEVICE}, opened`

export const deviceSessions: ViewDefinition = {
  name: 'device_sessions',
  about: "One row a stretch of time in which a device was connected, on the bridge's clock.",
  columns,
  select: `SELECT ${selectList(columns, {
    online_from: timeOfArrival('opened'),
    online_to: `multiIf(closed > 0, ${timeOfArrival('closed')}, next_opened > 0, ${timeOfArrival('next_opened')}, NULL)`,
    duration_ms: millisecondsBetween('online_from', 'online_to'),
    end_reason: "multiIf(closed_why != '', closed_why, closed > 0, 'offline', next_opened > 0, 'reboot', NULL)",
    boot_id: 'boot',
    sw_version: 'boot_version',
    first_ts: 'opened_ts',
  })}
FROM (
  SELECT *, lagInFrame(opened) OVER ${upToHere(DEVICE, 'opened DESC')} AS next_opened,
    anyLastIf(own_version, own_version != '') OVER ${upToHere(`${DEVICE}, boot`, 'opened')} AS boot_version
  FROM (${SESSIONS})
)`,
}
