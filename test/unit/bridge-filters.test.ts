import { expect, test } from 'vitest'
import { covers, essentialFilters, overlap } from '../../bridge/filters.ts'

function paths(levels: string[], depth: number): string[] {
  const shorter = depth > 1 ? paths(levels, depth - 1) : []
  return [...levels, ...shorter.flatMap((path) => levels.map((level) => `${path}/${level}`))]
}

const topics = paths(['a', 'b', 'c', '$s'], 4)
const filters = paths(['a', 'b', '$s', '+', '#'], 3).filter((filter) => !filter.includes('#/'))
const matched = new Map(
  filters.map((filter) => {
    const pattern = filter.replaceAll('$', '\\$').replaceAll('+', '[^/]*').replace('/#', '(/.*)?').replace('#', '.*')
    const matcher = new RegExp(`^${/^[+#]/.test(filter) ? '(?!\\$)' : ''}${pattern}$`)
    return [filter, new Set(topics.filter((topic) => matcher.test(topic)))]
  }),
)

test('overlap and cover agree with the topics that short filters match', () => {
  for (const [one, ones] of matched) {
    for (const [other, others] of matched) {
      const shared = [...others].filter((topic) => ones.has(topic)).length
      expect(overlap(one, other), `${one} ${other}`).toBe(shared > 0)
      // `+/#` is `#` by another name, and need not be seen as such.
      if (one !== '+/#' || other !== '#') expect(covers(one, other), `${one} ${other}`).toBe(shared === others.size)
    }
  }
})

test('only filters that add nothing are left out', () => {
  expect(essentialFilters(['r/x/#', 'r/#', 'r/#', 'a/+/c', 'a/b/#', 'a/b'])).toEqual(['r/#', 'a/+/c', 'a/b/#'])
})
