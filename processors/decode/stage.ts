import { groupName, topicName } from '../../proto/topics.ts'
import { consume } from '../../runtime/kafka/consumer.ts'
import { withKafka } from '../../runtime/kafka/link.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { integer } from '../../runtime/parsers.ts'
import { type SettingValues, setting } from '../../runtime/settings.ts'
import type { Protocol } from '../decoder.ts'
import { describeStateTopics } from '../state/topics.ts'
import { DecodeBatch } from './batch.ts'
import { MessageDecoder, rawMessageOf } from './message.ts'
import { describeDerivedTopics, RowOutput } from './output.ts'
import { RepeatWindow } from './window.ts'

export const decodeSettings = {
  ...kafkaSettings,
  DEDUP_WINDOW: setting(
    'Recent rows remembered per partition, to drop repeats early. 0 turns it off; the views are the same.',
    integer(0, 10_000_000),
    '32768',
  ),
}

export async function runDecode(
  settings: SettingValues<typeof decodeSettings>,
  protocols: readonly Protocol[],
  signal: AbortSignal,
): Promise<void> {
  const prefix = settings.TOPIC_PREFIX
  const subscription = { group: groupName(prefix, 'decode'), topics: [topicName(prefix, 'raw')], lingerMs: 100 }
  const decoder = new MessageDecoder(protocols)

  await withKafka(settings, (link) =>
    consume(settings, subscription, signal, async ({ batches, commit, patience }) => {
      // Under a changed count, a device's events would no longer go to the partition of its state.
      await describeStateTopics(link, prefix, patience)
      const output = new RowOutput(link, await describeDerivedTopics(link, prefix, patience), { live: true })
      const batch = new DecodeBatch(decoder, output)
      const windows: RepeatWindow[] = []
      for await (const fetched of batches()) {
        for (const { partition, records } of fetched) {
          const window = windows[partition] ?? new RepeatWindow(settings.DEDUP_WINDOW)
          windows[partition] = window
          for (const record of records) {
            batch.add(rawMessageOf(record, partition), window)
            if (batch.isFull) await batch.flush(patience)
          }
        }
        await batch.flush(patience)
        await commit()
      }
    }),
  )
}
