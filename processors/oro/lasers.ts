import type { FloatingPointList, LaserMessage } from '../../proto/oro/fields.ts'
import { MAX_BEAMS } from '../../proto/oro/limits.ts'
import { FROM_ROBOT } from '../../proto/oro/topics.ts'
import type { Address } from '../../proto/protocol.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { laserConfigs, laserScans } from '../../proto/records/tables/motion.ts'
import { type Decoded, type Rejection, type Row, reject, row, rows } from '../decoder.ts'
import { namedNumbers, refuseLongList } from './payloads.ts'

type RobotPose = Omit<OwnValues<typeof laserScans>, 'laser' | 'ranges'>

const NO_BEAMS: FloatingPointList = { runs: [], values: [] }

/** Runs alternate between infinite beams and beams from `values`, starting with the former. */
function expandRuns({ runs, values }: FloatingPointList, beamsLeft: number): number[] | Rejection {
  let beams = 0
  let measured = 0
  for (let index = 0; index < runs.length; index++) {
    const run = runs[index] ?? 0
    beams += run
    if (index % 2 === 1) measured += run
  }
  if (beams > beamsLeft) return reject('too_large', `the lasers claim more than ${MAX_BEAMS} beams`)
  if (measured !== values.length) {
    return reject('invalid_field', `a laser's runs call for ${measured} ranges, but it has ${values.length}`)
  }
  if (measured === beams) return values

  const ranges: number[] = []
  let next = 0
  for (let index = 0; index < runs.length; index++) {
    for (let left = runs[index] ?? 0; left > 0; left--) {
      ranges.push(index % 2 === 1 ? (values[next++] ?? Number.NaN) : Number.POSITIVE_INFINITY)
    }
  }
  return ranges
}

export function scanRows(lasers: readonly LaserMessage[], pose: RobotPose, time: number): Row[] | Rejection {
  // The pose is a row of the same message.
  const refusal = refuseLongList(lasers.length + 1, pose.frame_id)
  if (refusal) return refusal
  const { x, y, yaw, frame_id } = pose
  const scans: Row[] = []
  let beamsLeft = MAX_BEAMS
  for (const laser of lasers) {
    const ranges = expandRuns(laser.ranges ?? NO_BEAMS, beamsLeft)
    if (!Array.isArray(ranges)) return ranges
    beamsLeft -= ranges.length
    scans.push(row(laserScans, { laser: laser.name, ranges, x, y, yaw, frame_id }, time))
  }
  return scans
}

const CONFIG_FIELDS = ['ts', 'x', 'y', 'yaw', 'angle_min', 'angle_max', 'range_min', 'range_max', 'beam_count'] as const

/** The Agent writes this time in seconds and the Python SDK in milliseconds. */
const SECONDS_BELOW = 1e11

export function decodeLaserConfig(text: string, { channel }: Address): Decoded {
  const numbers = namedNumbers(text.split('|', CONFIG_FIELDS.length), CONFIG_FIELDS)
  if (!numbers) return reject('malformed_text', `expected the numbers ${CONFIG_FIELDS.join('|')}`)
  const { ts, ...config } = numbers
  if (!Number.isInteger(config.beam_count) || config.beam_count < 0 || config.beam_count >= 2 ** 31) {
    return reject('invalid_field', 'the number of beams is not a count')
  }
  const time = Number.isFinite(ts) ? Math.round(ts < SECONDS_BELOW ? ts * 1000 : ts) : null
  return rows([row(laserConfigs, { laser: channel.slice(FROM_ROBOT.laserConfig.length + 1), ...config }, time)])
}
