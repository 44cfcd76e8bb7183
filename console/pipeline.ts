import { groupName, STAGE_INPUTS, type StageGroup, topicName } from '../proto/topics.ts'
import { groupLag } from '../runtime/kafka/lag.ts'
import type { KafkaLink } from '../runtime/kafka/link.ts'
import type { Patience } from '../runtime/outage.ts'
import type { StageState } from './page/answers.ts'

/** From Kafka's offsets, so that it covers every instance of a stage, wherever that runs. */
export async function pipelineState(link: KafkaLink, patience: Patience): Promise<StageState[]> {
  const prefix = link.settings.TOPIC_PREFIX
  const stages: StageState[] = []
  for (const stage of Object.keys(STAGE_INPUTS) as StageGroup[]) {
    const topics = STAGE_INPUTS[stage].map((kind) => topicName(prefix, kind))
    const { messages, seconds, passed } = await groupLag(link, groupName(prefix, stage), topics, patience)
    const time = Date.now()
    // The end of the raw topic is the bridges' work.
    if (stage === 'decode')
      stages.push({ stage: 'bridge', time, done: passed + messages, lagRecords: 0, lagSeconds: 0 })
    stages.push({ stage, time, done: passed, lagRecords: messages, lagSeconds: seconds })
  }
  return stages
}
