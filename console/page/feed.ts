import type { Answers } from './answers.ts'
import { byId } from './dom.ts'

const troubles = new Map<string, string>()

function report(name: string, trouble: string | undefined): void {
  if (trouble) troubles.set(name, trouble)
  else troubles.delete(name)
  const banner = byId('trouble')
  banner.textContent = [...new Set(troubles.values())].slice(0, 3).join('\n')
  banner.hidden = troubles.size === 0
}

interface Feed<Name extends keyof Answers> {
  readonly name: Name
  /** The element that is dimmed while its data is out of date. */
  readonly shownIn: string
  readonly everyMs: number
  /** Undefined while there is nothing to ask about. */
  readonly choices?: () => Record<string, string> | undefined
  readonly show: (rows: Answers[Name]) => void
}

/** Asks again and again while the tab is visible, less often when answers are slow. The result asks at once. */
export function follow<Name extends keyof Answers>({ name, shownIn, everyMs, choices, show }: Feed<Name>): () => void {
  let timer: number | undefined
  let latest = 0

  const ask = async (): Promise<Answers[Name] | string> => {
    const chosen = choices ? choices() : {}
    if (!chosen) return []
    const response = await fetch(`api/${name}?${new URLSearchParams(chosen)}`)
    return response.ok ? response.json() : response.text()
  }
  const refresh = async (): Promise<void> => {
    clearTimeout(timer)
    if (document.hidden) return
    const [turn, started] = [++latest, performance.now()]
    const answer = await ask().catch(() => 'The console is not running.')
    if (turn !== latest) return
    timer = setTimeout(refresh, Math.max(everyMs, 4 * (performance.now() - started)))
    report(name, typeof answer === 'string' ? answer : undefined)
    byId(shownIn).classList.toggle('stale', typeof answer === 'string')
    if (typeof answer !== 'string') show(answer)
  }

  document.addEventListener('visibilitychange', refresh)
  void refresh()
  return refresh
}
