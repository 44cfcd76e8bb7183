import { topicName } from '../proto/topics.ts'
import { type KafkaLink, withKafka } from '../runtime/kafka/link.ts'
import { deliver, Outbox } from '../runtime/kafka/producer.ts'
import { PartitionReader } from '../runtime/kafka/reader.ts'
import type { KafkaSettings } from '../runtime/kafka/settings.ts'
import { offsetsAt } from '../runtime/kafka/topics.ts'
import type { Patience } from '../runtime/outage.ts'

/** Far more than a note takes. */
const MOST_BYTES = 1024 * 1024

/** What bridges must remember across restarts, as JSON in a small compacted topic: a bridge has no disk. */
export class Notes {
  readonly #link: KafkaLink
  readonly #topic: string
  readonly #texts = new Map<string, string>()
  #nextOffset = 0

  constructor(link: KafkaLink) {
    this.#link = link
    this.#topic = topicName(link.settings.TOPIC_PREFIX, 'bridges')
  }

  /** The latest note under each key that starts with `prefix`. */
  async read<Note>(prefix: string, patience: Patience): Promise<Map<string, Note>> {
    const partition = { topic: this.#topic, partition: 0 }
    const [start = 0, end = 0] = await this.#link.use(patience, async (session) => {
      const bounds = [await offsetsAt(session, [partition], 'start'), await offsetsAt(session, [partition], 'end')]
      return bounds.flat().map(({ offset }) => offset)
    })
    const reader = new PartitionReader(this.#link, [{ ...partition, offset: Math.max(start, this.#nextOffset), end }])
    for await (const fetched of reader.batches(patience)) {
      for (const { key, value, offset } of fetched.flatMap(({ records }) => [...records])) {
        if (key === null || offset < this.#nextOffset) continue
        this.#nextOffset = offset + 1
        if (value === null) this.#texts.delete(key)
        else this.#texts.set(key, value.toString())
      }
    }
    return new Map(
      [...this.#texts].filter(([key]) => key.startsWith(prefix)).map(([key, text]) => [key, JSON.parse(text)]),
    )
  }

  /** Null erases the note. */
  async write(key: string, note: object | null, patience: Patience): Promise<void> {
    const outbox = new Outbox({ name: this.#topic, partitions: 1, maxBatchBytes: MOST_BYTES })
    outbox.append(0, Date.now(), Buffer.from(key), note && Buffer.from(JSON.stringify(note)))
    await deliver(this.#link, [outbox], patience)
  }
}

/** On a link of their own, so that they never wait behind messages. */
export function withNotes(settings: KafkaSettings, work: (notes: Notes) => Promise<void>): Promise<void> {
  return withKafka(settings, (link) => work(new Notes(link)))
}
