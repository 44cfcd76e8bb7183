import { isJsonObject, type JsonDocument, type JsonValue, numberOf } from '../../proto/json.ts'
import type { Robot } from '../robot.ts'
import type { Place } from '../warehouse.ts'

function placeOf(point: JsonValue | undefined): Place[] {
  if (!isJsonObject(point)) return []
  const [x, y] = [numberOf(point.x), numberOf(point.y)]
  return x === null || y === null ? [] : [{ name: `(${x}, ${y})`, x, y }]
}

/** A deed that reports its own result, or one that simply succeeds. */
export type Deed = { stops: Place[] } | { act: (robot: Robot) => void }

const cancel: Deed = { act: (robot) => robot.cancel() }

const DEEDS = new Map<string, (params: JsonValue | undefined) => Deed>([
  ['nav.start_navigation', (params) => ({ stops: placeOf(params) })],
  [
    'nav.mission.start',
    (params) => ({
      stops:
        isJsonObject(params) && Array.isArray(params.waypoints) ? params.waypoints.flatMap(placeOf) : placeOf(params),
    }),
  ],
  ['nav.stop_navigation', () => cancel],
  ['task.cancel_current', () => cancel],
  ['nav.pause_navigation', () => ({ act: (robot) => robot.pause() })],
  ['nav.resume_navigation', () => ({ act: (robot) => robot.resume() })],
])

export const ORSUS_COMMANDS = [...DEEDS.keys()]

/** What a command asks for, or the error code with which a robot rejects it. */
export function deedOf(command: JsonDocument, now: number): Deed | string {
  const deed = DEEDS.get(command.string('command_type') ?? '')?.(command.value.params)
  if (!deed) return 'unsupported_command'
  if (Date.parse(command.string('expires_at') ?? '') < now) return 'expired'
  return 'stops' in deed && deed.stops.length === 0 ? 'invalid_params' : deed
}
