import { entityTopic, RESOURCE } from '../../proto/iso21423/topics.ts'
import type { TopicNote } from '../decoder.ts'
import { SAMPLES_PER_SPAN } from './nurbs.ts'

function note(resource: string, about: string, ...views: string[]): TopicNote {
  return { topic: entityTopic('{type}', '{entity}', resource), about, views }
}

export const topics: readonly TopicNote[] = [
  note(RESOURCE.identity, 'Model, software and capabilities, as a `register` event.', 'device_events'),
  note(RESOURCE.status, 'The current states, and an `online` or `offline` event.', 'device_events', 'telemetry'),
  note(RESOURCE.disconnection, 'The last will.', 'device_events'),
  note(RESOURCE.odometry, 'Pose and velocity.', 'poses', 'telemetry'),
  note(RESOURCE.battery, 'Charge, health and electrical readings.', 'batteries'),
  note(RESOURCE.localTrajectory, 'The next few seconds of the route.', 'paths'),
  note(RESOURCE.globalPlan, 'The major stops.', 'paths', 'telemetry'),
  note(RESOURCE.globalPath, 'The route as a NURBS curve.', 'paths', 'telemetry'),
  note(RESOURCE.footprint, 'Outline and height.', 'telemetry'),
  note(RESOURCE.customData, "OpenRobOps's extension for key/values.", 'key_values'),
  note('request/{request}', 'A request on its way to the entity.', 'command_events'),
  note('request/{request}/status', 'Each change of that request.', 'command_events', 'task_events'),
  note(RESOURCE.activeRequests, 'The unfinished requests. Also spelled `activeRequestStatus`.', 'telemetry'),
]

export const assumptions: readonly string[] = [
  "The decoders follow OpenRobOps's SDK and its notes on the final draft, not the text of the standard. None has met a real robot.",
  'Every entity is a device, whatever its type. Its id is the one in the topic, in lower case if it is a UUID. An `identity` or `status` that names another is a dead letter, `device_mismatch`.',
  'Unknown entity types, states, action types and reasons are stored as sent. Unknown resources and versions other than `v1` go to `other_messages`.',
  'A status may call `entityId` `id`, and `states` `operatingStates`. `OFFLINE` or `LOST_CONNECTION` among its states means offline.',
  'Any payload on `disconnection` is a will. An empty one only erases the will, and does not show that the entity is online.',
  "A request belongs to the entity of its topic, whatever its `destination`. The topic of its status may leave out the entity's type.",
  "A request's reason is that of its first action that has one other than `OK`. `EXECUTED` is read as `EXECUTING`.",
  'A `batterySoc` outside 0 to 1 is a dead letter, `invalid_field`. The other readings are taken as volts, amperes and degrees Celsius.',
  `A \`globalPath\` of degree 2 or more is stored as ${SAMPLES_PER_SPAN} points on the curve for each span between knots.`,
  'No resource holds a secret, so nothing is masked.',
]
