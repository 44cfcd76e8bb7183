import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'

const manual = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`)
const prose = (page: string) => readFileSync(page, 'utf8').replace(/^```[\s\S]*?^```/gm, '')

/** As GitHub makes them. */
function anchors(page: string) {
  const headings = [...prose(page).matchAll(/^#+ (.+)/gm)].map(([, text]) => text.toLowerCase())
  return headings.map((text) => text.replace(/[^\w -]/g, '').replaceAll(' ', '-'))
}

function links(page: string) {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }))
}

test.each(['README.md', ...manual])('every link in %s leads somewhere', (page) => {
  const broken = links(page).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchors(file).includes(anchor)),
  )
  expect(broken).toEqual([])
})

test('the README links to every page', () => {
  const linked = links('README.md').map(({ file }) => file)
  expect(manual.filter((page) => !linked.includes(page))).toEqual([])
})
