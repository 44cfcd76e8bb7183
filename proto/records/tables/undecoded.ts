import { column } from '../column.ts'
import { eventTable } from '../table.ts'

const topic = column.text('The MQTT topic.')

export const otherMessages = eventTable({
  name: 'other_messages',
  about: 'Messages on topics that no decoder knows.',
  columns: { topic, payload: column.bytes('The payload, byte for byte.') },
})

export const deadLetters = eventTable({
  name: 'dead_letters',
  about: 'Messages that could not be stored as rows, and have not been since.',
  topic: 'dead-letters',
  columns: {
    topic,
    reason: column.label('The kind of fault, from a closed set.'),
    detail: column.text('What exactly was wrong.'),
    payload: column.bytes('The first 64 KiB of the payload, with secrets masked.'),
  },
})

/** A repeat is not stored, but it still shows that its robot is alive. */
export const repeats = eventTable({
  name: 'repeats',
  columns: { record: column.label('The table that holds the first copy.') },
  views: [],
})
