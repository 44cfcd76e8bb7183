import { createReadStream } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { clickhouseSettings, withDatabase } from '../../runtime/clickhouse.ts'
import { Failure, messageOf } from '../../runtime/errors.ts'
import { briefly } from '../../runtime/outage.ts'
import { shutdownSignal } from '../../runtime/shutdown.ts'
import { type ImportReport, importLabels } from '../../sinks/labels/import.ts'
import { MAX_SHEET_BYTES, readSheet, type SheetRow } from '../../sinks/labels/sheet.ts'
import { type Define, useSettings } from '../command.ts'
import { linesForTerminal } from '../query/formats.ts'
import { counted } from '../terminal-text.ts'

const IDS_SHOWN = 5

async function readRows(file: string): Promise<SheetRow[]> {
  const bytes = await buffer(createReadStream(file, { end: MAX_SHEET_BYTES })).catch((error: unknown) => {
    throw new Failure(`It cannot be read: ${messageOf(error)}`)
  })
  if (bytes.length > MAX_SHEET_BYTES) throw new Failure(`It is larger than ${MAX_SHEET_BYTES / 2 ** 20} MiB.`)
  return readSheet(bytes)
}

function describe({ robots, unseen, cleared }: ImportReport): string {
  const ids = [...unseen.slice(0, IDS_SHOWN), ...(unseen.length > IDS_SHOWN ? ['…'] : [])].join(', ')
  return [
    `Imported the labels of ${counted(robots, 'robot')}.`,
    ...(cleared > 0 ? [`Removed all labels from ${counted(cleared, 'robot')}.`] : []),
    ...(unseen.length > 0
      ? [`Not seen yet, so labelled from their first message on: ${counted(unseen.length, 'robot')} (${ids}).`]
      : []),
  ].join('\n')
}

export const define: Define = (labels) => {
  const command = labels
    .command('import')
    .summary('Load labels from a CSV file')
    .description(
      "Load labels from a CSV file, all or nothing. It sets the file's columns on the file's robots, and an empty cell removes that label.",
    )
    .argument('<file>', 'a column device_id or device_key, and one for each label')
    .option('--replace', 'also remove every label that the file does not hold')
    .addHelpText('after', '\nExample file:\n  device_id,site,customer\n  amr-007,Rotterdam,Acme')
  const settings = useSettings(command, clickhouseSettings)
  command.action(async (file: string, options: { replace?: true }) => {
    const access = settings()
    try {
      const rows = await readRows(file)
      const patience = briefly(shutdownSignal())
      const report = await withDatabase(access, (database) => importLabels(database, rows, options, patience))
      console.log(linesForTerminal(describe(report)))
    } catch (error) {
      throw error instanceof Failure ? new Failure(linesForTerminal(`Cannot import ${file}.\n${error.message}`)) : error
    }
  })
}
