import { RESOURCE } from '../../proto/iso21423/topics.ts'
import { type JsonValue, numberOf } from '../../proto/json.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { paths } from '../../proto/records/tables/motion.ts'
import { type Decoded, type Rejection, reject, row, rows } from '../decoder.ts'
import { type Message, objectOf, objectsOf, wholeMessage } from './message.ts'
import { curveFault, type Point, sampleCurve } from './nurbs.ts'
import { locationOf } from './readings.ts'

type Place = Point & { readonly frame_id: string }

/** Each becomes many points. */
const MAX_CONTROL_POINTS = 10_000

function placesOf(list: JsonValue | undefined, name: string): Place[] | Rejection {
  if (!Array.isArray(list)) return reject('invalid_field', `\`${name}\` is not a list`)
  const places = list.flatMap((entry) => locationOf(objectOf(entry).locationPoint) ?? [])
  return places.length === list.length
    ? places
    : reject('invalid_field', `a point of \`${name}\` has no \`x\` and \`y\``)
}

/** One row for each stretch within a coordinate system, as when a route takes a lift. */
function pathRows(message: Message, places: readonly Place[]): Decoded {
  const { topic, time, identity } = message
  const stretchIn = (frame_id: string): OwnValues<typeof paths> => ({
    path_id: topic.resource,
    xs: [],
    ys: [],
    frame_id,
  })
  let stretch = stretchIn(places[0]?.frame_id ?? '')
  const list = [row(paths, stretch, time, identity)]
  for (const { x, y, frame_id } of places) {
    if (frame_id !== stretch.frame_id) {
      stretch = stretchIn(frame_id)
      list.push(row(paths, stretch, time, identity))
    }
    stretch.xs.push(x)
    stretch.ys.push(y)
  }
  // A local trajectory comes up to ten times a second, and says little that its points do not.
  return rows(topic.resource === RESOURCE.localTrajectory ? list : [...list, wholeMessage(message)])
}

/** For the resources that are a list of locations under their own name. */
export function readWaypoints(message: Message): Decoded {
  const { resource } = message.topic
  const places = placesOf(message.json.value[resource], resource)
  return Array.isArray(places) ? pathRows(message, places) : places
}

export function readGlobalPath(message: Message): Decoded {
  const { degree, controlPoints, knots } = objectOf(message.json.value.globalPath)
  const points = placesOf(controlPoints, 'globalPath.controlPoints')
  if (!Array.isArray(points)) return points
  // Straight pieces run through their control points, whatever the knots and weights.
  if (degree === 1 || points.length === 0) return pathRows(message, points)
  if (points.length > MAX_CONTROL_POINTS) {
    return reject('too_large', `${points.length} control points; the limit is ${MAX_CONTROL_POINTS}`)
  }
  const curve = {
    degree: numberOf(degree) ?? 0,
    points,
    weights: objectsOf(controlPoints).map(({ weight }) => numberOf(weight ?? 1) ?? 0),
    knots: Array.isArray(knots) ? knots.map((knot) => numberOf(knot) ?? Number.NaN) : [],
  }
  const frame_id = points[0]?.frame_id ?? ''
  const isInOneFrame = points.every((point) => point.frame_id === frame_id)
  const fault = isInOneFrame ? curveFault(curve) : 'a curve through two coordinate systems'
  if (fault) return reject('invalid_field', `\`globalPath\` has ${fault}`)
  const places = sampleCurve(curve).map(({ x, y }) => ({ x, y, frame_id }))
  return pathRows(message, places)
}
