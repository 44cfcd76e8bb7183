/**
 * SQL for the step from sample `a` to sample `b`, as (metres, seconds moving, seconds reporting). A sample is
 * (`ts`, clock, `seq`, x, y, frame) for a pose, and (`ts`, clock, 0, total, `started_at`, 0) for an odometer.
 */

/** Metres a second. Slower is noise in the position, and faster is a jump, as after relocalisation. */
const SPEED = { slowest: 0.05, fastest: 10 }
/** Readings further apart say nothing about how the time between them was spent. */
const STEADY_S = 15
/** Poses further apart are not joined. */
const LONGEST_POSE_STEP_S = 300

const SECONDS = '(greatest(b.2 - a.2, 0) / 1000)'
const REACHABLE = `${SPEED.fastest} * greatest(${SECONDS}, 1)`

/** After a long silence the robot is taken to have moved at a metre a second. */
function step(metres: string, isContinuous: string): string {
  const moving = `if(${SECONDS} > ${STEADY_S}, least(${SECONDS}, ${metres}), ${SECONDS} * (${metres} >= ${SPEED.slowest} * ${SECONDS}))`
  return `(${metres}, ${moving}, if(${isContinuous} AND ${SECONDS} <= ${STEADY_S}, ${SECONDS}, 0))`
}

const LENGTH = 'sqrt((b.4 - a.4) * (b.4 - a.4) + (b.5 - a.5) * (b.5 - a.5))'
/** When `seq` falls the robot has restarted, and `odom` is back at its origin. */
const IS_SAME_RUN = '(b.3 >= a.3 AND b.2 > a.2)'

export const POSE_STEP = step(
  `if(${IS_SAME_RUN} AND a.6 = b.6 AND ${SECONDS} <= ${LONGEST_POSE_STEP_S}
    AND ${LENGTH} BETWEEN ${SPEED.slowest} * least(${SECONDS}, ${STEADY_S}) AND ${REACHABLE}, ${LENGTH}, 0)`,
  IS_SAME_RUN,
)

/** After a reset the whole total is new, unless it is too much for a counter that may be older than `a`. */
export const ODOMETER_STEP = step(
  `multiIf(a.5 = b.5 AND b.4 >= a.4, b.4 - a.4, b.5 >= a.2 OR b.4 <= ${REACHABLE}, b.4, 0)`,
  'a.5 = b.5',
)
