export interface Point {
  readonly x: number
  readonly y: number
}

export interface Curve {
  readonly degree: number
  readonly points: readonly Point[]
  readonly weights: readonly number[]
  readonly knots: readonly number[]
}

/** A sample's work grows with the square of the degree. Planners use 1 to 5. */
export const MAX_DEGREE = 10
/** Points that stand for a curved piece between two knots. */
export const SAMPLES_PER_SPAN = 16

/** Why the numbers describe no curve, if so. */
export function curveFault({ degree, points, weights, knots }: Curve): string | undefined {
  if (!Number.isInteger(degree) || degree < 1 || degree > MAX_DEGREE) return `a degree outside 1 to ${MAX_DEGREE}`
  if (points.length <= degree) return 'fewer control points than its degree needs'
  if (knots.length !== points.length + degree + 1) return `${knots.length} knots, not ${points.length + degree + 1}`
  if (!knots.every((knot, index) => knot >= (knots[index - 1] ?? knot))) return 'knots that are no rising numbers'
  if (knots[degree] === knots[points.length]) return 'knots that span nothing'
  return weights.every((weight) => weight > 0) ? undefined : 'a weight that is not above 0'
}

/** De Boor's algorithm, in homogeneous coordinates. `at` lies between knot `span` and the next. */
function pointAt({ degree, points, weights, knots }: Curve, span: number, at: number): Point {
  const first = span - degree
  let level = points.slice(first, span + 1).map(({ x, y }, index) => {
    const w = weights[first + index] ?? 1
    return { x: x * w, y: y * w, w }
  })
  while (level.length > 1) {
    const above = level
    level = above.slice(1).map((right, index) => {
      const left = above[index] ?? right
      const [from = 0, to = 1] = [knots[span + 2 + index - above.length], knots[span + 1 + index]]
      const share = (at - from) / (to - from)
      const blend = (one: number, other: number): number => one * (1 - share) + other * share
      return { x: blend(left.x, right.x), y: blend(left.y, right.y), w: blend(left.w, right.w) }
    })
  }
  const { x = 0, y = 0, w = 1 } = level[0] ?? {}
  return { x: x / w, y: y / w }
}

/** Points on a curve that has no fault, from its start to its end. */
export function sampleCurve(curve: Curve): Point[] {
  const samples: Point[] = []
  for (let span = curve.degree; span < curve.points.length; span++) {
    const [from = 0, to = 0] = curve.knots.slice(span, span + 2)
    if (from === to) continue
    for (let step = samples.length > 0 ? 1 : 0; step <= SAMPLES_PER_SPAN; step++) {
      samples.push(pointAt(curve, span, from + ((to - from) * step) / SAMPLES_PER_SPAN))
    }
  }
  return samples
}
