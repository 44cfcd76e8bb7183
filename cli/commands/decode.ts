import { createReadStream } from 'node:fs'
import { MessageDecoder } from '../../processors/decode/message.ts'
import { type StampedRow, wholeRow } from '../../processors/decode/stamp.ts'
import { MAX_PAYLOAD_BYTES } from '../../proto/limits.ts'
import { locate, maskerOf } from '../../proto/protocol.ts'
import { IGNORE_REASONS } from '../../proto/reasons.ts'
import { toJson, withReadableTimes } from '../../proto/records/json.ts'
import { ownViewColumns, sharedViewColumns, viewShows } from '../../proto/records/table.ts'
import { Failure, messageOf, UsageError } from '../../runtime/errors.ts'
import { matching } from '../../runtime/parsers.ts'
import { checked, type Define, useSettings } from '../command.ts'
import { protocolSettings, protocolsOf } from '../protocols.ts'
import { terminalSafe } from '../terminal-text.ts'

/** Room for the largest payload as hex with spaces. */
const MAX_INPUT_BYTES = 4 * MAX_PAYLOAD_BYTES

/** These columns have no meaning for a message that was never stored. */
const { inserted_at: _at, raw_partition: _partition, raw_offset: _offset, ...sharedColumns } = sharedViewColumns

const HELP = `
Exits with 1 when the payload would become a dead letter. With MAPPINGS_FILE and no --topic, it only checks that file.

Examples:
  echo '{"seq":1,"payload":{"x":3.2,"y":1.5}}' | fleetstream decode --topic sys/eu/acme/SN1/telemetry/odom
  echo 0880d095ffbc311d0000803e | fleetstream decode --hex --topic r/bot-1/system/stats
  mosquitto_sub -t r/bot-1/state -C 1 -N | fleetstream decode --topic r/bot-1/state`

async function readInput(file: string): Promise<Buffer> {
  if (file === '-' && process.stdin.isTTY) console.error('Paste the payload, then press Ctrl-D.')
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk)
      size += chunk.length
      if (size > MAX_INPUT_BYTES) break
    }
  } catch (error) {
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`)
  }
  if (size > MAX_INPUT_BYTES) throw new Failure(`too_large: a payload may have ${MAX_PAYLOAD_BYTES} bytes`)
  return Buffer.concat(chunks)
}

function fromHex(input: Buffer): Buffer {
  const digits = input.toString().replace(/\s|0x/gi, '')
  if (digits.length % 2 === 1 || /[^0-9a-f]/i.test(digits)) {
    throw new UsageError('With --hex the input must be pairs of hexadecimal digits.')
  }
  return Buffer.from(digits, 'hex')
}

/** A line for each view that shows the row. */
function viewLines(stamped: StampedRow): string[] {
  const row = wholeRow(stamped)
  return stamped.table.views
    .filter((view) => viewShows(view, row))
    .map((view) => {
      const columns = { ...sharedColumns, ...ownViewColumns(stamped.table, view) }
      const shown = Object.fromEntries(Object.keys(columns).map((name) => [name, row[name]]))
      return toJson({ view: view.name, ...withReadableTimes(shown, columns) })
    })
}

export const define: Define = (command) => {
  command
    .description('Mask and decode one payload as if it arrived now, and print its rows as JSON lines. Needs no server.')
    .argument('[file]', 'the payload, byte for byte; - is standard input', '-')
    .option(
      '-t, --topic <topic>',
      'the MQTT topic that it is published on',
      checked('--topic', matching(/^[^+#]+$/, 'an MQTT topic, without the wildcards + and #')),
    )
    .option('--hex', 'the input is hexadecimal digits, with any white space')
    .addHelpText('after', HELP)
  const settings = useSettings(command, protocolSettings)
  command.action(async (file: string, { topic, hex }: { topic?: string; hex?: true }) => {
    const values = settings()
    const protocols = await protocolsOf(values)
    if (topic === undefined) {
      if (!values.MAPPINGS_FILE || command.args.length > 0)
        throw new UsageError('--topic is required: the MQTT topic of the payload.')
      const filters = protocols.flatMap((protocol) => protocol.filters)
      return console.log(
        `${values.MAPPINGS_FILE} has no mistakes. The bridge subscribes to:\n  ${filters.join('\n  ')}`,
      )
    }
    const input = await readInput(file)
    const sent = hex ? fromHex(input) : input
    const payload = maskerOf(protocols, topic)?.(sent) ?? sent
    const message = { topic, payload, header: '', receivedAt: Date.now(), partition: 0, offset: 0 }
    const outcome = new MessageDecoder(protocols).decode(message)

    for (const line of outcome.rows.flatMap(viewLines)) console.log(terminalSafe(line))
    const found = locate(protocols, topic)
    const hints = found ? (found.protocol.hintsOn?.(sent) ?? []) : ['no protocol or mapping matches this topic']
    for (const hint of hints) console.error(terminalSafe(`Note: ${hint}.`))
    if (outcome.kind === 'ignore') console.error(`No rows (${outcome.reason}): ${IGNORE_REASONS[outcome.reason]}`)
    if (outcome.kind === 'reject') throw new Failure(`${outcome.reason}: ${outcome.detail}`)
  })
}
