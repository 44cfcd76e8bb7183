// What each path answers.
import { log } from '../../runtime/log.ts'
import { brokerAddress } from '../../runtime/mqtt.ts'
import { type ServerUrl, spanMs } from '../../runtime/parsers.ts'
import { derive } from './keys.ts'
import { Refusal } from './refusal.ts'
import { checkRobotId } from './robot-id.ts'
import type { Robots } from './robots.ts'
import type { EnrollSettings } from './settings.ts'
import type { Viewers } from './viewers.ts'

export const ROBOT_PATH = '/mqtt_config'
const VIEWER_PATH = '/viewer_config'
const MAX_VIEWED_ROBOTS = 2000
const LONGEST_VIEW_MS = 24 * 3_600_000

export interface Request {
  readonly fields: Readonly<Record<string, unknown>>
  /** Throws a refusal unless `given` is one of the keys. */
  requireKey(given: unknown, keys: readonly string[]): void
}

export type Route = (request: Request) => Promise<object>

function whereTo({ address }: ServerUrl): { protocol: string; hostname: string; port: number } {
  const { host, port } = brokerAddress(address)
  return { protocol: `${new URL(address).protocol}//`, hostname: host, port }
}

export function robotRoute(settings: EnrollSettings, robots: Robots): [string, Route] {
  const { ENROLL_SECRET, ENROLL_API_KEY, ENROLL_BROKER_URL, ENROLL_WEBSOCKET_URL, MQTT_URL } = settings
  const socket = ENROLL_WEBSOCKET_URL && whereTo(ENROLL_WEBSOCKET_URL)
  const broker = { ...whereTo(ENROLL_BROKER_URL ?? MQTT_URL), websocket_port: socket?.port }
  const route: Route = async ({ fields, requireKey }) => {
    const robotId = checkRobotId(fields.robotId)
    // The agent, the SDKs, and the Python SDK with a key of the robot's own.
    requireKey(fields.apiKey || fields.appKey || fields.robotKey, [
      ...ENROLL_API_KEY,
      derive(ENROLL_SECRET, 'key', robotId),
    ])
    const login = await robots.enroll(robotId, ENROLL_SECRET)
    log.info({ robot_id: robotId }, 'enrolled')
    return { ...broker, ...login, robotApiKey: derive(ENROLL_SECRET, 'label', robotId) }
  }
  return [ROBOT_PATH, route]
}

export function viewerRoute(
  { ENROLL_VIEWER_KEY, ENROLL_WEBSOCKET_URL }: EnrollSettings,
  viewers: Viewers,
): [string, Route] {
  const route: Route = async ({ fields: { viewerKey, robotIds, expiresIn = '1h' }, requireKey }) => {
    if (!ENROLL_VIEWER_KEY || !ENROLL_WEBSOCKET_URL) throw new Refusal('not_found', 'ENROLL_VIEWER_KEY is not set.')
    requireKey(viewerKey, [ENROLL_VIEWER_KEY])
    if (!Array.isArray(robotIds) || robotIds.length === 0 || robotIds.length > MAX_VIEWED_ROBOTS) {
      throw new Refusal('malformed', `robotIds must be a JSON list of 1 to ${MAX_VIEWED_ROBOTS} ids.`)
    }
    const span = typeof expiresIn === 'string' && spanMs(expiresIn)
    if (!span || span > LONGEST_VIEW_MS)
      throw new Refusal('malformed', 'expiresIn must be a span like 90s or 2h, up to 24h.')
    const expiresAt = new Date(Date.now() + span)
    const login = await viewers.admit(robotIds.map(checkRobotId), expiresAt.getTime())
    log.info({ username: login.username, robots: robotIds.length }, 'admitted a viewer')
    return { url: ENROLL_WEBSOCKET_URL.address, ...login, expiresAt }
  }
  return [VIEWER_PATH, route]
}
