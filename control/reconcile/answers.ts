import { randomBytes } from 'node:crypto'
import { taskUplinkTopic } from '../../proto/orsus/contract.ts'
import { headerStart, MQTT_HEADER, RECONCILED_FIELD } from '../../proto/raw.ts'
import { topicName } from '../../proto/topics.ts'
import type { KafkaLink } from '../../runtime/kafka/link.ts'
import { partitionFor } from '../../runtime/kafka/partitioner.ts'
import { deliver, Outbox } from '../../runtime/kafka/producer.ts'
import { describeTopic } from '../../runtime/kafka/topics.ts'
import type { Patience } from '../../runtime/outage.ts'
import type { RobotWords } from './template.ts'

export interface Answer {
  readonly task: RobotWords
  readonly status: string
  /** As the robot said it. */
  readonly value: string
  /** Not when the answer came: an outage in between must still cast doubt on the task. */
  readonly askedAt: number
}

/** Appends answers to the raw topic, each as a task event with no time of its own. */
export class AnswerLog {
  readonly #link: KafkaLink
  readonly #headerStart = headerStart({ qos: 1, retain: false, dup: false }, randomBytes(6).toString('hex'))
  #count = 0

  constructor(link: KafkaLink) {
    this.#link = link
  }

  /** The rest of the robot's answer is left out, as nothing here knows which of its fields are secret. */
  async append({ task, status, value, askedAt }: Answer, patience: Patience): Promise<void> {
    const outbox = new Outbox(
      await describeTopic(this.#link, topicName(this.#link.settings.TOPIC_PREFIX, 'raw'), patience),
    )
    const key = Buffer.from(taskUplinkTopic(task))
    const payload = Buffer.from(JSON.stringify({ task_id: task.task_id, status, rest_status: value }))
    const header = { key: MQTT_HEADER, value: `${this.#headerStart}${++this.#count}${RECONCILED_FIELD}` }
    outbox.append(partitionFor(key, outbox.topic.partitions), askedAt, key, payload, [header])
    await deliver(this.#link, [outbox], patience)
  }
}
