import type { DeadLetters, Robot, StageState, Task, TimelineEntry } from './answers.ts'
import { age, byId, cell, count, element, showRows, span } from './dom.ts'

const MOST_ROWS = 200
const RATE_READINGS = 5
const WORRYING_LAG_SECONDS = 10

export type Tone = 'good' | 'busy' | 'bad' | 'faint'

export function stateOf({ online, open_tasks }: Robot): { word: string; tone: Tone } {
  if (online === null) return { word: 'unknown', tone: 'faint' }
  if (!online) return { word: 'offline', tone: 'bad' }
  return open_tasks > 0 ? { word: 'busy', tone: 'busy' } : { word: 'idle', tone: 'good' }
}

function robotCell({ device_key, device_id }: Robot | Task): HTMLTableCellElement {
  const button = element('button', '', device_id)
  button.title = button.value = device_key
  return cell(button)
}

export function showRobots(robots: readonly Robot[], filter: string, chosen: string | undefined): void {
  const words = filter.toLowerCase().split(/\s+/)
  const matching = robots.filter((robot) => {
    const text = `${robot.device_key} ${robot.site} ${robot.sw_version} ${stateOf(robot).word}`.toLowerCase()
    return words.every((word) => text.includes(word))
  })
  const rows = matching.slice(0, MOST_ROWS).map((robot) => {
    const { word, tone } = stateOf(robot)
    const cells = [cell(`● ${word}`, tone), cell(`${robot.site} ${robot.sw_version}`, 'wide faint')]
    const row = robot.device_key === chosen ? 'chosen' : ''
    return element('tr', row, robotCell(robot), ...cells, cell(age(robot.last_seen), 'faint'))
  })
  const more = matching.length > MOST_ROWS ? `${count(matching.length - MOST_ROWS)} more. Filter to find them.` : ''
  const none = robots.length === 0 ? 'No robot has been heard yet. Try: fleetstream simulate' : 'No robot matches.'
  showRows('robots', rows, rows.length === 0 ? none : more)
  byId('robot-count').textContent =
    `${count(robots.filter(({ online }) => online).length)} of ${count(robots.length)} online`
}

export function showTasks(tasks: readonly Task[]): void {
  const rows = tasks.map((task) => {
    const progress = task.progress_percent === null ? '' : ` ${Math.round(task.progress_percent)}%`
    const open = task.needs_reconcile ? cell('unconfirmed', 'warn') : cell(task.status.slice(0, 16) + progress, 'busy')
    const about = [task.error_msg, task.task_type, task.task_id].filter(Boolean).join(' · ')
    const status = task.status === 'failed' ? cell('failed', 'bad') : open
    return element('tr', '', robotCell(task), status, cell(about, 'wide'), cell(age(task.time), 'faint'))
  })
  showRows('tasks', rows, rows.length === 0 ? 'No open or failed tasks.' : '')
}

export function showTimeline(entries: readonly TimelineEntry[], chosen: string | undefined): void {
  const rows = entries.map(({ time, kind, summary }) => {
    const date = new Date(time)
    const day = date.toDateString() === new Date().toDateString() ? '' : `${date.toLocaleDateString()} `
    const clock = cell(day + date.toLocaleTimeString([], { hourCycle: 'h23' }), 'faint')
    return element(
      'tr',
      '',
      clock,
      cell(kind, ['alarm', 'offline'].includes(kind) ? 'bad' : 'busy'),
      cell(summary, 'wide'),
    )
  })
  byId('chosen').textContent = chosen ?? ''
  showRows('timeline', rows, rows.length > 0 ? '' : chosen ? 'Nothing in the last 7 days.' : 'Choose a robot.')
}

export function showDeadLetters(reasons: readonly DeadLetters[]): void {
  const rows = reasons.map((one) => {
    const latest = cell(`${one.detail} · ${one.topic}`, 'wide faint')
    return element('tr', '', cell(one.reason, 'warn'), cell(count(one.count)), latest, cell(age(one.time), 'faint'))
  })
  showRows('dead-letters', rows, rows.length === 0 ? 'None.' : '')
}

const readings: (readonly StageState[])[] = []

export function showPipeline(stages: readonly StageState[]): void {
  if (readings.push(stages) > RATE_READINGS) readings.shift()
  const cards = stages.map(({ stage, time, done, lagRecords, lagSeconds }) => {
    const before = readings[0]?.find((one) => one.stage === stage)
    const rate =
      before && time > before.time ? count(Math.max((1000 * (done - before.done)) / (time - before.time), 0)) : '–'
    const unit = stage === 'bridge' || stage === 'decode' ? 'messages/s' : 'batches/s'
    const lag = stage === 'bridge' ? `${count(done)} in all` : `lag ${count(lagRecords)} · ${span(lagSeconds)}`
    const figure = element('span', '', element('strong', '', rate), element('small', '', ` ${unit}`))
    const tone = lagSeconds >= WORRYING_LAG_SECONDS ? 'warn' : ''
    return element('div', 'stage', element('small', '', stage), figure, element('small', tone, lag))
  })
  byId('pipeline').replaceChildren(...cards)
}
