import { expect, test } from 'vitest'
import { schedule } from '../../simulator/schedule.ts'

const now = Date.UTC(2026, 10, 13, 8)
const HOUR = 3_600_000

test.each([
  ['nothing', {}, { start: now, speed: 1 }],
  ['a duration', { duration: HOUR }, { start: now, durationMs: HOUR, speed: 1 }],
  ['a start', { start: now - HOUR }, { start: now - HOUR, durationMs: HOUR }],
  ['a start in real time', { start: now - HOUR, speed: 1 }, { start: now - HOUR, speed: 1 }],
  ['a start and a count', { start: now - HOUR, messages: 5 }, { start: now - HOUR }],
  ['an hour flat out', { duration: HOUR, speed: Infinity }, { start: now - HOUR, durationMs: HOUR }],
  ['an hour at double speed', { duration: HOUR, speed: 2 }, { start: now - HOUR / 2, durationMs: HOUR, speed: 2 }],
  ['a count at a rate', { robots: 100, messages: 185_000, rate: 1850 }, { start: now - 900_000, rate: 1850 }],
])('given %s', (_, wishes, expected) => {
  expect(schedule(wishes, now)).toEqual(expected)
})
