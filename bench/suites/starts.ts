import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { catalogue } from '../../cli/catalogue.ts'
import { table } from '../../docs/generate/markdown.ts'
import { command } from '../fleetstream.ts'
import { median } from '../statistics.ts'
import type { Suite } from '../suite.ts'

const COLUMNS = 4

export const starts: Suite<Record<string, number>> = {
  about: 'Milliseconds until each command has loaded its code and printed its help',
  async run({ rounds = 3, only }) {
    const milliseconds: Record<string, number> = {}
    for (const name of ['--version', ...Object.keys(catalogue)].filter((one) => only.test(one))) {
      const program = command([name, '--help'])
      const times: number[] = []
      while (times.length < rounds) {
        const began = performance.now()
        await promisify(execFile)(program.command, program.args)
        times.push(performance.now() - began)
      }
      milliseconds[name] = median(times)
    }
    return milliseconds
  },
  show(milliseconds) {
    const cells = Object.entries(milliseconds).flatMap(([name, ms]) => [`\`${name}\``, ms.toFixed(0)])
    const header = Array.from({ length: COLUMNS }, () => ['Command', 'ms']).flat()
    const rows = Array.from({ length: Math.ceil(cells.length / header.length) }, (_, row) =>
      header.map((_, column) => cells[row * header.length + column] ?? ''),
    )
    return table(header, rows)
  },
}
