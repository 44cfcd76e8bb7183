import { expect, test } from 'vitest'
import { BoundedCache } from '../../runtime/bounded-cache.ts'

function counting(entries) {
  let made = 0
  const cache = new BoundedCache({ entries, keyLength: 10 }, (key) => ({ key, made: ++made }))
  /** How many of the keys had to be made. */
  return (prefix, count) => {
    const before = made
    for (let index = 0; index < count; index++) expect(cache.get(prefix + index).key).toBe(prefix + index)
    return made - before
  }
}

test('keys that fit are made once, and one that is too long every time', () => {
  const misses = counting(100)
  expect([misses('a', 100), misses('a', 100)]).toEqual([100, 0])
  const long = counting(100)
  expect([long('x'.repeat(10), 5), long('x'.repeat(10), 5)]).toEqual([5, 5])
})

test('when twice as many keys take turns, almost half are found, and never more than fit', () => {
  const misses = counting(1000)
  const rounds = Array.from({ length: 10 }, () => misses('a', 2000)).slice(1)
  expect(Math.min(...rounds)).toBeGreaterThanOrEqual(1000)
  expect(Math.max(...rounds)).toBeLessThan(1100)
})

test('new keys replace old ones in the end', () => {
  const misses = counting(100)
  misses('old', 100)
  expect(Array.from({ length: 300 }, () => misses('new', 50)).at(-1)).toBe(0)
})
