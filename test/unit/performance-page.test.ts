import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { renderFiles } from '../../bench/page.ts'
import { targetTable } from '../../bench/targets.ts'

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

test('the page and its chart show the saved results', () => {
  const files = renderFiles(JSON.parse(read('bench/results.json')), read('docs/performance.md'))
  for (const [path, text] of Object.entries(files)) expect(read(path), path).toBe(text)
})

test('a target is judged against the best peer, and a miss is shown as one', () => {
  const pipelines = [
    { name: 'fleetstream run', micros: 10, perSecond: 90 },
    { name: 'Telegraf', micros: 19, perSecond: 50 },
    { name: 'Bento', micros: 40, perSecond: 60 },
  ]
  const rows = targetTable({ pipelines }).split('\n').slice(2)
  expect(rows.map((row) => row.split(' | ').slice(2).join(' '))).toEqual([
    '**1.9×** **no** |',
    '**1.5×** yes |',
    '**1.5×** **no** |',
  ])
})
