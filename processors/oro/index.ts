import { MAX_PAYLOAD_BYTES } from '../../proto/limits.ts'
import { oroContract } from '../../proto/oro/contract.ts'
import { MAX_MESSAGE_BYTES } from '../../proto/oro/limits.ts'
import { FROM_ROBOT, robotTopic } from '../../proto/oro/topics.ts'
import type { Address } from '../../proto/protocol.ts'
import { type Decoder, ignore, type Protocol, reject, type TopicNote } from '../decoder.ts'
import { LASER_CONFIG, type Subtopic, subtopics } from './subtopics.ts'

const NUMBERED_LASER = new RegExp(`^${FROM_ROBOT.laserConfig}/[^/]+$`)

function decoderOf({ format: { decode }, holdsFile, emptyIsData }: Subtopic): Decoder {
  const maxBytes = holdsFile ? MAX_PAYLOAD_BYTES : MAX_MESSAGE_BYTES
  return (payload, address, topic) => {
    if (payload.length === 0 && !emptyIsData) return ignore('retained_erased')
    if (payload.length > maxBytes) return reject('too_large', `${payload.length} bytes; the limit is ${maxBytes}`)
    return decode(payload, address, topic)
  }
}

function noteOf({ name, direction, format, views }: Subtopic): TopicNote {
  const sender = direction === 'from robot' ? 'From the robot' : 'To the robot'
  return { topic: robotTopic('{robot}', name), about: `${sender}: ${format.name}.`, views }
}

const decoders = new Map(subtopics.map((subtopic) => [subtopic.name, decoderOf(subtopic)]))

export const oro: Protocol = {
  ...oroContract,
  topics: [
    ...subtopics.map(noteOf),
    { topic: 'system/{subtopic}', about: 'Names no robot, and has no defined payload.', views: ['other_messages'] },
  ],

  decoderFor({ device_id, channel }: Address): Decoder | undefined {
    if (device_id === '') return undefined
    return decoders.get(NUMBERED_LASER.test(channel) ? LASER_CONFIG : channel)
  },
}
