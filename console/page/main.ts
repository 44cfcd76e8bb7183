import type { Frame, Robot } from './answers.ts'
import { byId } from './dom.ts'
import { follow } from './feed.ts'
import { showDeadLetters, showPipeline, showRobots, showTasks, showTimeline, stateOf } from './lists.ts'
import { FleetMap } from './map.ts'

const filter = byId<HTMLInputElement>('filter')
const frameChoice = byId<HTMLSelectElement>('frames')
const map = new FleetMap(byId('map'), choose)

let robots: Robot[] = []
let frames: Frame[] = []
let chosen: string | undefined

function drawRobots(): void {
  showRobots(robots, filter.value, chosen)
  map.mark(new Map(robots.map((robot) => [robot.device_key, stateOf(robot).tone])), chosen)
}

function place(): Record<string, string> | undefined {
  return frameChoice.value ? JSON.parse(frameChoice.value) : undefined
}

function valueOfFrame({ site, frame }: Frame): string {
  return JSON.stringify({ site, frame })
}

function refreshMap(): void {
  refreshTrails()
  refreshFloor()
}

function choose(deviceKey: string): void {
  chosen = deviceKey
  const site = robots.find(({ device_key }) => device_key === deviceKey)?.site
  const frame = frames.find((one) => one.site === site)
  if (frame && site !== place()?.site) {
    frameChoice.value = valueOfFrame(frame)
    refreshMap()
  }
  drawRobots()
  refreshTimeline()
}

function showFrames(answer: Frame[]): void {
  frames = answer
  const before = frameChoice.value
  const values = answer.map(valueOfFrame)
  // Replacing the options would close the list in the reader's hands.
  if (
    values.toSorted().join() ===
    [...frameChoice.options]
      .map(({ value }) => value)
      .sort()
      .join()
  )
    return
  frameChoice.replaceChildren(...answer.map((one) => new Option(`${one.site} · ${one.frame}`, valueOfFrame(one))))
  if (values.includes(before)) frameChoice.value = before
  else refreshMap()
}

const refreshTrails = follow({
  name: 'trails',
  shownIn: 'map',
  everyMs: 1000,
  choices: place,
  show: (rows) => map.showTrails(rows),
})
const refreshFloor = follow({
  name: 'floor',
  shownIn: 'frames',
  everyMs: 30_000,
  choices: place,
  show: ([plan]) => map.showFloor(plan),
})
const refreshTimeline = follow({
  name: 'timeline',
  shownIn: 'timeline',
  everyMs: 3000,
  choices: () => (chosen ? { device: chosen } : undefined),
  show: (rows) => showTimeline(rows, chosen),
})
follow({ name: 'pipeline', shownIn: 'pipeline', everyMs: 1000, show: showPipeline })
follow({ name: 'frames', shownIn: 'frames', everyMs: 3000, show: showFrames })
follow({ name: 'tasks', shownIn: 'tasks', everyMs: 3000, show: showTasks })
follow({ name: 'dead-letters', shownIn: 'dead-letters', everyMs: 5000, show: showDeadLetters })
follow({
  name: 'robots',
  shownIn: 'robots',
  everyMs: 2000,
  show(rows) {
    robots = rows
    drawRobots()
  },
})

filter.addEventListener('input', drawRobots)
frameChoice.addEventListener('change', refreshMap)
document.addEventListener('click', ({ target }) => target instanceof HTMLButtonElement && choose(target.value))
