// The saved results, and the tables and the chart of docs/performance.md that are made from them.
import { readFile, writeFile } from 'node:fs/promises'
import { chart } from './chart.ts'
import type { Suite } from './suite.ts'
import { type Results, suites } from './suites/index.ts'
import { targetTable } from './targets.ts'

const SECTION = /(<!-- bench: (\w+) -->\n)[\s\S]*?(<!-- end -->)/g

/** Each file's text by its path in the repository, when the page shows these results. */
export function renderFiles(results: Partial<Results>, page: string): Record<string, string> {
  const sections: Record<string, string> = { targets: targetTable(results) }
  for (const [name, result] of Object.entries(results)) {
    sections[name] = (suites[name as keyof Results] as Suite<unknown>).show(result)
  }
  return {
    'docs/performance.md': page.replace(SECTION, (_, start, name, end) => `${start}${sections[name] ?? ''}\n${end}`),
    'docs/performance.svg': chart(results.pipelines ?? []),
  }
}

/** Puts one suite's result in the place of its last. */
export async function save(name: string, result: unknown): Promise<void> {
  const inRoot = (path: string): URL => new URL(`../../${path}`, import.meta.url)
  const saved = JSON.parse(await readFile(inRoot('bench/results.json'), 'utf8'))
  const rounded = (_key: string, value: unknown): unknown =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(5)) : value
  const json = `${JSON.stringify({ ...saved, [name]: result }, rounded, 2)}\n`
  const files = renderFiles(JSON.parse(json), await readFile(inRoot('docs/performance.md'), 'utf8'))
  for (const [path, text] of Object.entries({ 'bench/results.json': json, ...files }))
    await writeFile(inRoot(path), text)
}
