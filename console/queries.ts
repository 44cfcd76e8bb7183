import type { Answers } from './page/answers.ts'

/** A device's `site` label, else its region and tenant, else its protocol. */
const SITE = `coalesce(nullIf(site_label, ''), if(tenant_id = '', protocol, concat(region, '/', tenant_id)))`
const WITH_SITE = `LEFT JOIN (SELECT device_key, site AS site_label FROM device_labels) AS sites USING (device_key)`

/** Without a frame id, only the stream tells `odom` from `map_odom`. */
const FRAME = `if(frame_id = '', concat('(', stream, ')'), frame_id)`
const RECENT = 'ts > now64(3) - INTERVAL 1 MINUTE'
const DEVICE = 'device_key, device_id, protocol, region, tenant_id'
const IS_OPEN = 'finished_at IS NULL'
const MOST_ROBOTS = 10_000
const MOST_FLOOR_BYTES = 4_000_000

function milliseconds(time: string): string {
  return `toUnixTimestamp64Milli(${time})`
}

/** All that the page can ask of ClickHouse. Its choices arrive as parameters, never as SQL. */
export const queries: Record<Exclude<keyof Answers, 'pipeline'>, string> = {
  robots: `
SELECT device_key, device_id, protocol, ${SITE} AS site, online, ${milliseconds('devices.last_seen')} AS last_seen,
  sw_version, toUInt32(open.tasks) AS open_tasks
FROM devices ${WITH_SITE}
LEFT JOIN (SELECT device_key, count() AS tasks FROM tasks WHERE ${IS_OPEN} GROUP BY device_key) AS open USING (device_key)
ORDER BY site, device_id LIMIT ${MOST_ROBOTS}`,

  frames: `
SELECT ${SITE} AS site, frame, toUInt32(count()) AS robots
FROM (SELECT DISTINCT ${DEVICE}, ${FRAME} AS frame FROM poses WHERE ${RECENT}) AS seen ${WITH_SITE}
GROUP BY site, frame ORDER BY frame LIKE '%odom%', robots DESC, site, frame LIMIT 500`,

  // One point in two seconds, from one stream a robot.
  trails: `
SELECT device_key, device_id, arrayMap(point -> round(point.2, 2), points) AS xs,
  arrayMap(point -> round(point.3, 2), points) AS ys, points[-1].4 AS yaw
FROM (
  SELECT ${DEVICE}, stream, arraySort(point -> point.1, groupArray(latest)) AS points
  FROM (
    SELECT ${DEVICE}, stream, argMax((ts, x, y, yaw), ts) AS latest FROM poses
    WHERE ${RECENT} AND ${FRAME} = {frame:String} AND isFinite(x) AND isFinite(y)
    GROUP BY ${DEVICE}, stream, toStartOfInterval(ts, INTERVAL 2 SECOND)
  ) GROUP BY ${DEVICE}, stream
) AS paths ${WITH_SITE}
WHERE ${SITE} = {site:String}
ORDER BY device_key, stream = 'odom', length(points) DESC LIMIT 1 BY device_key LIMIT ${MOST_ROBOTS}`,

  floor: `
SELECT x, y, theta, resolution, toUInt32(format_version) AS format_version, base64Encode(maps.png) AS png FROM maps
WHERE (device_key, event_id) IN (
  SELECT device_key, event_id
  FROM (SELECT ${DEVICE}, event_id, received_at FROM maps
        WHERE frame_id = {frame:String} AND length(png) BETWEEN 1 AND ${MOST_FLOOR_BYTES}) AS sent ${WITH_SITE}
  WHERE ${SITE} = {site:String} ORDER BY received_at DESC LIMIT 1
)`,

  tasks: `
SELECT device_key, device_id, task_id, ifNull(task_type, '') AS task_type, ifNull(tasks.status, '') AS status,
  progress_percent, ifNull(error_msg, '') AS error_msg, needs_reconcile, ${milliseconds('updated_at')} AS time
FROM tasks WHERE ${IS_OPEN} OR (tasks.status = 'failed' AND updated_at > now64(3) - INTERVAL 1 DAY)
ORDER BY time DESC LIMIT 50 BY status = 'failed'`,

  timeline: `
SELECT ${milliseconds('ts')} AS time, kind, summary FROM timeline
WHERE device_key = {device:String} AND ts > now64(3) - INTERVAL 7 DAY ORDER BY ts DESC, received_at DESC LIMIT 100`,

  'dead-letters': `
SELECT reason, toUInt32(count()) AS count, ${milliseconds('max(received_at)')} AS time,
  leftUTF8(argMax(topic, received_at), 200) AS topic, leftUTF8(argMax(detail, received_at), 200) AS detail
FROM dead_letters WHERE ts > now64(3) - INTERVAL 1 DAY GROUP BY reason ORDER BY count DESC`,
}
