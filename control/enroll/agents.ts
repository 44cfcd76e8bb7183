// What an ORO server says to a connected robot without a person asking. None of it moves the robot.
import { MapMessage, toInt64 } from '../../proto/oro/messages.ts'
import { FROM_ROBOT, parseRobotTopic, robotTopic } from '../../proto/oro/topics.ts'
import { log } from '../../runtime/log.ts'
import { type OroMessage, oroTypes } from '../send/oro-types.ts'
import { digest } from './keys.ts'
import type { EnrollSettings } from './settings.ts'
import { Subscription } from './subscription.ts'
import { MinuteTally } from './tally.ts'

const RESEND_MODULES = /^resend_modules(\||$)/
/** For each robot and topic. It also ends a loop with a robot that answers `mapreq` without pixels. */
const ANSWERS_A_MINUTE = 10
const MAX_KNOWN_MAPS = 100_000

type Answerer = (robotId: string, payload: Buffer, isRetained: boolean) => readonly OroMessage[]

function moduleAnswerer({ ENROLL_MODULES, ENROLL_MODULE_STATES }: EnrollSettings): Answerer {
  const messages = [
    ...Object.entries(ENROLL_MODULE_STATES).map(([module_name, settings]) =>
      oroTypes.set_module_state.build({ module_name, settings }),
    ),
    ...ENROLL_MODULES.map((module) => oroTypes.load_module.build(module)),
  ]
  return (_robotId, payload, isRetained) =>
    !isRetained && RESEND_MODULES.test(payload.toString('utf8', 0, 20)) ? messages : []
}

function mapIn(payload: Buffer): ReturnType<typeof MapMessage.decode> | undefined {
  try {
    return payload.length > 0 ? MapMessage.decode(payload) : undefined
  } catch {
    // The pipeline makes a dead letter of it.
    return undefined
  }
}

function mapAnswerer(): Answerer {
  const seenWithPixels = new Set<string>()
  return (robotId, payload) => {
    const map = mapIn(payload)
    if (!map) return []
    const wanted = { label: map.label, data_hash: String(toInt64(map.data_hash)) }
    const name = digest(JSON.stringify([robotId, wanted])).toString('base64')
    if (map.pixels.length === 0) return seenWithPixels.has(name) ? [] : [oroTypes.map_request.build(wanted)]
    if (seenWithPixels.size >= MAX_KNOWN_MAPS) seenWithPixels.clear()
    seenWithPixels.add(name)
    return []
  }
}

/** Undefined when the settings leave nothing to answer. */
export function answerAgents(settings: EnrollSettings): Subscription | undefined {
  const answerers = new Map<string, Answerer>()
  if (settings.ENROLL_MODULES.length > 0) answerers.set(FROM_ROBOT.outCommand, moduleAnswerer(settings))
  if (settings.ENROLL_REQUEST_MAPS) answerers.set(FROM_ROBOT.map, mapAnswerer())
  if (answerers.size === 0) return undefined

  const answered = new MinuteTally()
  const subscription = new Subscription(
    settings,
    [...answerers.keys()].map((subtopic) => robotTopic('+', subtopic)),
  )
  subscription.client.on('message', (topic, payload, { retain }) => {
    const { robotId = '', subtopic = '' } = parseRobotTopic(topic) ?? {}
    const messages = answerers.get(subtopic)?.(robotId, payload, retain) ?? []
    if (messages.length === 0 || answered.add(topic) > ANSWERS_A_MINUTE) return
    log.debug({ topic }, 'answering a robot')
    for (const message of messages) {
      subscription.client.publish(robotTopic(robotId, message.subtopic), message.payload, { qos: 1 }, (error) => {
        if (error) log.warn({ robot_id: robotId, cause: error.message }, `could not publish ${message.subtopic}`)
      })
    }
  })
  return subscription
}
