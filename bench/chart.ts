import { figure, type Summary } from './report.ts'

const LAYOUT = { labels: 250, panel: 300, bar: 215, row: 30, top: 44, margin: 16 }
const COLOURS = { ours: '#0b62c4', peer: '#8c959f', text: '#1f2328' }

const PANELS: [title: string, value: (summary: Summary) => number][] = [
  ['Messages per CPU second', ({ micros }) => 1e6 / micros],
  ['Messages per second, on two cores', ({ perSecond }) => perSecond],
]

export function isOurs({ name }: Summary): boolean {
  return name.startsWith('fleetstream')
}

/** Two bar charts side by side, with a row for each pipeline. */
export function chart(summaries: readonly Summary[]): string {
  const { labels, panel, bar, row, top, margin } = LAYOUT
  const [width, height] = [labels + PANELS.length * panel, top + summaries.length * row + margin / 2]
  const middle = (index: number): number => top + index * row + 15
  const names = summaries.map(
    ({ name }, index) => `<text x="${labels - margin}" y="${middle(index)}" text-anchor="end">${name}</text>`,
  )
  const panels = PANELS.flatMap(([title, value], column) => {
    const left = labels + column * panel
    const most = Math.max(...summaries.map(value))
    const bars = summaries.flatMap((summary, index) => {
      const length = Math.round((bar * value(summary)) / most)
      const fill = isOurs(summary) ? COLOURS.ours : COLOURS.peer
      return [
        `<rect x="${left}" y="${top + index * row}" width="${length}" height="20" fill="${fill}"/>`,
        `<text x="${left + length + 6}" y="${middle(index)}">${figure(value(summary))}</text>`,
      ]
    })
    return [`<text x="${left}" y="${top - margin}" font-weight="bold">${title}</text>`, ...bars]
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="sans-serif" font-size="13" fill="${COLOURS.text}">`,
    '<title>fleetstream beside its peers. Longer bars are better.</title>',
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...names,
    ...panels,
    '</svg>\n',
  ].join('\n')
}
