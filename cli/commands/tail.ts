import { once } from 'node:events'
import { DERIVED_TOPICS, TOPIC_KINDS, topicName } from '../../proto/topics.ts'
import { UsageError } from '../../runtime/errors.ts'
import { type KafkaLink, withKafka } from '../../runtime/kafka/link.ts'
import { PartitionReader, type Range } from '../../runtime/kafka/reader.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { listPartitions, offsetsAt } from '../../runtime/kafka/topics.ts'
import { briefly } from '../../runtime/outage.ts'
import { integer } from '../../runtime/parsers.ts'
import { ignoreAbort, shutdownSignal } from '../../runtime/shutdown.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { RecordPrinter } from '../record-printer.ts'
import { terminalSafe } from '../terminal-text.ts'

interface Options {
  fromStart?: true
  exit?: true
  limit?: number
}

async function rangesOf(link: KafkaLink, topic: string, options: Options, signal: AbortSignal): Promise<Range[]> {
  const partitions = await listPartitions(link, topic, briefly(signal))
  return link.use(briefly(signal), async (session) => {
    const ends = await offsetsAt(session, partitions, 'end')
    const starts = options.fromStart || options.exit ? await offsetsAt(session, partitions, 'start') : ends
    const endOf = (start: Range): number | undefined => ends.find((end) => end.partition === start.partition)?.offset
    return options.exit ? starts.map((start) => ({ ...start, end: endOf(start) })) : starts
  })
}

export const define: Define = (command) => {
  const settings = useSettings(command, kafkaSettings)
  command
    .description('Print a topic as JSON lines: a line per message, or per decoded row. It joins no consumer group.')
    .argument('<topic>', `${TOPIC_KINDS.join(', ')}; with or without the prefix`)
    .option('--from-start', 'start at the oldest record, not at new ones')
    .option('--exit', 'print what the topic holds now, and exit')
    .option('-n, --limit <lines>', 'exit after this many lines', checked('--limit', integer(1, 1e15)))
    .action(async (name: string, options: Options) => {
      const values = settings()
      const prefix = values.TOPIC_PREFIX
      const kind = TOPIC_KINDS.find((one) => name === one || name === topicName(prefix, one))
      if (!kind)
        throw new UsageError(`The topic must be one of ${TOPIC_KINDS.map((one) => topicName(prefix, one)).join(', ')}.`)
      const printer = new RecordPrinter(
        kind === 'raw' ? 'raw' : DERIVED_TOPICS.some((one) => one === kind) ? 'rows' : 'json',
      )
      const signal = shutdownSignal()

      await withKafka(values, async (link) => {
        const reader = new PartitionReader(link, await rangesOf(link, topicName(prefix, kind), options, signal))
        let left = options.limit ?? Number.POSITIVE_INFINITY
        for await (const fetched of reader.batches({ signal })) {
          const lines = fetched
            .flatMap((partition) => printer.lines(partition))
            .slice(0, left)
            .map(terminalSafe)
          if (lines.length > 0 && !process.stdout.write(`${lines.join('\n')}\n`)) await once(process.stdout, 'drain')
          left -= lines.length
          if (left === 0) return
        }
      }).catch(ignoreAbort)
    })
}
