import { taskEvents } from '../../proto/records/tables/events.ts'
import { odometry } from '../../proto/records/tables/motion.ts'
import { telemetry } from '../../proto/records/tables/telemetry.ts'
import { HOUR_SUMMARIES, HOURS, TASK_COUNTS } from '../schema/derived.ts'
import { deviceSessions } from '../views/device-sessions.ts'
import { DEVICE, KEY_PARTS, sqlList } from '../views/state-sql.ts'
import { type Batch, HOUR_S, hourSql, REACH_S, SILENCE_S, startOf } from './reach.ts'
import { milliseconds } from './samples.ts'
import { ODOMETER_STEP, POSE_STEP } from './steps.ts'

const HOUR_MS = HOUR_S * 1000
const SILENCE_MS = SILENCE_S * 1000

/** What the parts of a total may give, each with the value of a part that says nothing on it. */
const FIELDS = {
  pose_step: '(0., 0., 0.)',
  odometer_step: '(0., 0., 0.)',
  pose_source: "''",
  connected_ms: '0',
  busy_ms: '0',
  is_connected: '0',
  is_busy: '0',
  ending: '0',
  kept_connected: '0.',
  earlier: '[]',
}

function part(values: Partial<typeof FIELDS>, from: string): string {
  const fields = Object.entries({ ...FIELDS, ...values }).map(([name, value]) => `${value} AS ${name}`)
  return `SELECT toString(device_key) AS owner, toUInt32(hour) AS start, ${fields.join(', ')} FROM (${from})`
}

const endOfHour = (time: string): string => `(intDiv(${time}, ${HOUR_MS}) + 1) * ${HOUR_MS}`

/** Cuts spans with `since` and `till`, in milliseconds, into the hours of the batch. */
function byHour(spans: string, { from, until }: Batch): string {
  return `SELECT device_key, slot * ${HOUR_S} AS hour,
  least(till, (slot + 1) * ${HOUR_MS}) - greatest(since, slot * ${HOUR_MS}) AS span_ms, is_open AND till = (slot + 1) * ${HOUR_MS} AS stays
FROM (SELECT * FROM (${spans}) WHERE till > since)
ARRAY JOIN range(greatest(intDiv(since, ${HOUR_MS}), ${from / HOUR_S}), least(intDiv(till - 1, ${HOUR_MS}) + 1, ${until / HOUR_S})) AS slot`
}

/** An hour's own travel, and the step into it from the hour before that has any. */
function travel(summaries: string, step: string): string {
  return `SELECT device_key, hour, source, (metres, toFloat64(moving_seconds), toFloat64(reporting_seconds))
  + if(source = earlier_source AND b.1 - a.1 <= ${SILENCE_MS}, ${step}, (0., 0., 0.)) AS total
FROM (
  SELECT *, first_sample AS b, lagInFrame(last_sample) OVER hours AS a, lagInFrame(toString(source)) OVER hours AS earlier_source
  FROM (${summaries}) WHERE source != '' WINDOW hours AS (PARTITION BY device_key ORDER BY hour ROWS 1 PRECEDING)
)`
}

/** The last record of each stream before the hour, where the hour does not carry on from it. For `sequence_gaps`. */
function earlierSeqs(summaries: string): string {
  return `SELECT * FROM (
  SELECT device_key, hour, last_seq.5 AS first_seq,
    lagInFrame(last_seq) OVER (PARTITION BY device_key, last_seq.1 ORDER BY hour ROWS 1 PRECEDING) AS before
  FROM (${summaries}) ARRAY JOIN last_seqs AS last_seq
) WHERE first_seq != before.4 + 1 AND before.2 >= (toInt64(hour) - ${SILENCE_S}) * 1000`
}

/** Each task in the hour in which it ended. A later ending takes the place of an earlier one. */
function endings(summaries: string): string {
  return `SELECT device_key, hour, task.7 AS outcome FROM (${summaries}) ARRAY JOIN tasks AS task WHERE outcome > 0
QUALIFY lagInFrame(task.5, 1, toInt64(0)) OVER (PARTITION BY device_key, task.1 ORDER BY hour DESC ROWS 1 PRECEDING)
  NOT BETWEEN task.5 AND task.5 + ${SILENCE_MS}`
}

/** The time in which a device had at least one task. */
function busySpans(summaries: string, openUntil: number): string {
  const stretches = `
SELECT device_key, id, min(start) AS began, max(last) AS heard, max(end) AS ended FROM (
  SELECT *, maxIf(first, first - earlier > ${SILENCE_MS}) OVER reports AS stretch FROM (
    SELECT device_key, task.1 AS id, task.2 AS start, task.3 AS first, task.4 AS last, task.5 AS end, task.6 AS is_active,
      lagInFrame(last) OVER reports AS earlier
    FROM (${summaries}) ARRAY JOIN tasks AS task
    WINDOW reports AS (PARTITION BY device_key, id ORDER BY first ROWS UNBOUNDED PRECEDING)
  ) WINDOW reports AS (PARTITION BY device_key, id ORDER BY first ROWS UNBOUNDED PRECEDING)
) GROUP BY device_key, id, stretch HAVING max(is_active)`
  // No ending is known, so the task lasts until the robot starts another, goes offline, or has been silent too long.
  const ends = `
SELECT device_key, began, id, ended = 0 AND finish = open_end AS is_open,
  greatest(toInt64(${openUntil}), ${endOfHour('heard')}) AS open_end,
  if(ended > 0, ended, greatest(heard, least(open_end, ${endOfHour(`heard + ${SILENCE_MS}`)},
    if(next_began > 0, next_began, open_end), if(offline > 0, offline, open_end)))) AS finish
FROM (
  SELECT *, lagInFrame(began) OVER (PARTITION BY device_key ORDER BY began DESC, id DESC ROWS 1 PRECEDING) AS next_began
  FROM (${stretches})
) AS task
ASOF LEFT JOIN (SELECT device_key, till AS offline FROM sessions WHERE NOT is_open) AS session
  ON task.device_key = session.device_key AND task.heard <= session.offline`
  return `SELECT device_key, is_open, finish AS till, greatest(began, max(finish) OVER (
  PARTITION BY device_key ORDER BY began, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS since FROM (${ends})`
}

/**
 * Computes the hours of a batch from the summaries around them and from the sessions. What is open at `now` counts to
 * the end of that hour, and the view takes off what is still to come. Sessions from before `expiredBefore` are no
 * longer known, so those hours keep their time online.
 */
export function totalsSql(batch: Batch, now: number, expiredBefore: number): string {
  const { from, until } = batch
  const openUntil = (startOf(HOUR_S, now) + HOUR_S) * 1000
  const devices = `device_key IN ${sqlList(batch.devices)}`
  const between = (first: number, last: number): string => `hour >= ${hourSql(first)} AND hour < ${hourSql(last)}`
  const summaries = (record: string): string => `SELECT * FROM summaries WHERE record = '${record}'`
  const parts = [
    part({ pose_step: 'total', pose_source: 'toString(source)' }, travel(summaries(telemetry.name), POSE_STEP)),
    part({ odometer_step: 'total' }, travel(summaries(odometry.name), ODOMETER_STEP)),
    part({ earlier: '[(before.1, before.2, before.3, before.4)]' }, earlierSeqs(summaries(telemetry.name))),
    part({ connected_ms: 'span_ms', is_connected: 'stays' }, byHour('SELECT * FROM sessions', batch)),
    part({ busy_ms: 'span_ms', is_busy: 'stays' }, byHour(busySpans(summaries(taskEvents.name), openUntil), batch)),
    part({ ending: 'outcome' }, endings(summaries(taskEvents.name))),
    // An hour that has lost all its rows is written again too.
    part(
      { kept_connected: `if(hour < ${expiredBefore}, toFloat64(connected), 0)` },
      `SELECT * FROM ${HOURS} FINAL WHERE ${devices} AND ${between(from, until)}`,
    ),
  ]
  return `INSERT INTO ${HOURS} (hour, ${DEVICE}, metres, source, moving, reporting, connected, busy,
  ${TASK_COUNTS.join(', ')}, stays_connected, stays_busy, earlier_seqs, computed_at)
WITH summaries AS (SELECT * FROM ${HOUR_SUMMARIES} FINAL WHERE ${devices} AND ${between(from - REACH_S, until + REACH_S)}),
  sessions AS (
    SELECT device_key, ${milliseconds('online_from')} AS since, online_to IS NULL AS is_open,
      ifNull(${milliseconds('online_to')}, toInt64(${openUntil})) AS till
    FROM ${deviceSessions.name} WHERE ${devices}
  )
SELECT ${hourSql('start')}, device_key, ${KEY_PARTS.join(', ')},
  round(if(odometer.1 > 0, odometer.1, poses.1), 3), if(odometer.1 > 0, 'odometer', stream),
  least(if(poses.1 > 0, poses.2, odometer.2), ${HOUR_S}), least(greatest(poses.3, odometer.3), ${HOUR_S}),
  connected, busy, ${TASK_COUNTS.join(', ')}, stays_connected, stays_busy, earlier_seqs, now64(6)
FROM (
  SELECT owner AS device_key, start, max(pose_step) AS poses, max(odometer_step) AS odometer, max(pose_source) AS stream,
    greatest(sum(connected_ms) / 1000, max(kept_connected)) AS connected, sum(busy_ms) / 1000 AS busy,
    ${TASK_COUNTS.map((name, index) => `countIf(ending = ${index + 1}) AS ${name}`).join(', ')},
    max(is_connected) AS stays_connected, max(is_busy) AS stays_busy, arraySort(groupArrayArray(earlier)) AS earlier_seqs
  FROM (${parts.join('\nUNION ALL\n')}) WHERE start >= ${from} AND start < ${until} GROUP BY owner, start
)`
}
