/** Characters that a terminal acts on, or that hide or reorder their neighbours. */
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu

function escaped(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('')
}

/** One line that a terminal only displays. A line of JSON stays JSON of the same value. */
export function terminalSafe(text: string): string {
  return text.replace(UNSAFE, escaped)
}

/** Lines with their cells in columns. Numbers stand to the right. */
export function columns(rows: readonly (readonly (string | number)[])[]): string[] {
  const texts = rows.map((row) => row.map((cell) => terminalSafe(cell.toLocaleString('en'))))
  const widths: number[] = []
  for (const row of texts) for (const [at, text] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, text.length)
  return texts.map((row, line) =>
    row
      .map((text, at) =>
        typeof rows[line]?.[at] === 'number' ? text.padStart(widths[at] ?? 0) : text.padEnd(widths[at] ?? 0),
      )
      .join('  ')
      .trimEnd(),
  )
}

/** Such as "1 row" and "1,200 rows". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}
