import { Readable } from 'node:stream'
import { buffer, text } from 'node:stream/consumers'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { resultBytes } from '../../cli/query/answer.ts'
import { forTerminal, withoutFormulas } from '../../cli/query/formats.ts'

function inChunks(content: string, size: number) {
  const bytes = Buffer.from(content)
  const count = Math.ceil(bytes.length / size)
  return Readable.from(Array.from({ length: count }, (_, index) => bytes.subarray(index * size, (index + 1) * size)))
}

test('CSV loses its formulas and nothing else, wherever its chunks end', async () => {
  const cells = new Map([
    ...['=1+1', '@SUM(A1)', '-2+3', '+cmd', '\tx', ' =1', '=A("b")', '-1"+2'].map(
      (cell) => [cell, `'${cell}`] as const,
    ),
    ...['', '-5', '+1.5e3', 'a=b', '"=1', 'a"=1', 'é,\n=1', '""'].map((cell) => [cell, cell] as const),
  ])
  const csv = (rows: (string | number)[][]) =>
    rows
      .map((row) => `${row.map((cell) => (typeof cell === 'number' ? cell : `"${cell.replaceAll('"', '""')}"`))}\n`)
      .join('')
  const table = fc.array(fc.array(fc.constantFrom<string | number>(...cells.keys(), -7), { minLength: 1 }))
  await fc.assert(
    fc.property(table, fc.integer({ min: 1, max: 30 }), async (rows, size) => {
      const safe = rows.map((row) => row.map((cell) => cells.get(cell as string) ?? cell))
      expect(await text(withoutFormulas(inChunks(csv(rows), size)))).toBe(csv(safe))
    }),
    { seed: 1 },
  )
})

test('a terminal gets no control character but line breaks and tabs', async () => {
  expect(await text(forTerminal(inChunks('é\x1b[2J\t\u009b\r\u202e\n', 1)))).toBe(
    'é\\u001b[2J\t\\u009b\\u000d\\u202e\n',
  )
})

test.each([1, 7, 1000])(
  "an error in mid-answer is told from data by the server's tag, in chunks of %i",
  async (size) => {
    const data = 'a\r\n__exception__\r\nother\r'
    const read = (content: string) => resultBytes(inChunks(content, size), 'tag', new AbortController().signal)
    expect(`${await buffer(read(data))}`).toBe(data)

    let passed = ''
    const failing = async () => {
      for await (const chunk of read(`${data}\r\n__exception__\r\ntag\r\nCode: 1. Boom\n14 tag\r\n__exception__\r\n`))
        passed += chunk
    }
    await expect(failing()).rejects.toThrow(/^The result is incomplete: Code: 1. Boom$/)
    expect(passed).toBe(data)
  },
)
