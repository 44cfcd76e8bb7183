import type { DeltaIntArray, PathDataMessage, PathPoint, RobotPath } from '../../proto/oro/fields.ts'
import { toNumber } from '../../proto/oro/messages.ts'
import { paths } from '../../proto/records/tables/motion.ts'
import { type Decoded, type Rejection, type Row, reject, row, rows } from '../decoder.ts'
import { identityOf, refuseLongList } from './payloads.ts'

interface Points {
  xs: number[]
  ys: number[]
}

const PLAIN = 0
const DELTA_INTEGER = 1
/** Far past what scales any float. Not much further, the scale itself overflows. */
const MAX_EXPONENT = 500

function plainPoints(points: readonly PathPoint[]): Points {
  return { xs: points.map(({ x }) => x), ys: points.map(({ y }) => y) }
}

/** Each delta counts from the anchor, not from the point before. */
function expandDeltas(axis: DeltaIntArray | null | undefined): number[] | undefined {
  if (!axis) return []
  if (Math.abs(axis.exponent) > MAX_EXPONENT) return undefined
  const scale = 2 ** axis.exponent
  return axis.deltas.map((delta) => axis.anchor + delta / scale)
}

function pointsOf(path: RobotPath): Points | Rejection {
  if (path.encoding_version === PLAIN) return plainPoints(path.points)
  if (path.encoding_version !== DELTA_INTEGER) {
    return reject('invalid_field', `unknown path encoding ${path.encoding_version}`)
  }
  const xs = expandDeltas(path.encoded_points?.xs)
  const ys = expandDeltas(path.encoded_points?.ys)
  if (!xs || !ys) return reject('invalid_field', `a path's exponent is beyond ±${MAX_EXPONENT}`)
  if (xs.length !== ys.length) return reject('invalid_field', `a path has ${xs.length} x and ${ys.length} y values`)
  return { xs, ys }
}

export function decodePaths(message: PathDataMessage): Decoded {
  const refusal = refuseLongList(message.paths.length + Math.sign(message.points.length))
  if (refusal) return refusal
  const time = toNumber(message.ts)
  const identity = identityOf(time, message.paths)
  const list: Row[] = []
  for (const path of message.paths) {
    const points = pointsOf(path)
    if ('kind' in points) return points
    const values = { path_id: path.path_id, ...points, frame_id: path.frame_id }
    list.push(row(paths, values, toNumber(path.ts) || time, identity))
  }
  // Agents before 1.20 have one path, with no id.
  if (message.points.length > 0) {
    list.push(row(paths, { path_id: '', ...plainPoints(message.points), frame_id: '' }, time, identity))
  }
  return rows(list)
}
