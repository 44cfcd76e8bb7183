import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Lock, tryLock } from './lock.ts'
import { runToEnd } from './logged-run.ts'
import { outputOf } from './prerequisites.ts'

const PROGRESS_EVERY_MS = 3000

export interface Download {
  /** Becomes the cache entry when the download has succeeded. */
  target: string
  /** For whatever is not to be kept. Programs run there. */
  scratch: string
  run(command: string, ...args: string[]): Promise<string>
}

export interface CacheEntry {
  /** The folder's name: it holds all that the content depends on, such as the version. */
  key: string
  title: string
  /** Throws when something that the download needs is missing. */
  check(): unknown
  fetch(download: Download): Promise<unknown>
}

function cacheDir(): string {
  const base = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
  return resolve(base, 'fleetstream', `${process.platform}-${process.arch}`)
}

function report(line: string): void {
  process.stderr.write(`${line}\n`)
}

/** The entry's folder, downloaded first if need be. It appears by a rename, so it is either whole or absent. */
export async function cached(entry: CacheEntry): Promise<string> {
  const folder = join(cacheDir(), entry.key)
  if (existsSync(folder)) return folder
  await entry.check()
  const lock = await waitForTurn(folder, entry.title)
  try {
    if (!existsSync(folder)) await download(entry, folder)
  } finally {
    lock.release()
  }
  return folder
}

async function waitForTurn(folder: string, title: string): Promise<Lock> {
  let lock = await tryLock(folder)
  if (!lock) report(`Waiting for another download of ${title}`)
  while (!lock) {
    await sleep(200)
    lock = await tryLock(folder)
  }
  return lock
}

async function download({ title, fetch }: CacheEntry, folder: string): Promise<void> {
  const scratch = `${folder}.partial`
  const target = join(scratch, 'target')
  await rm(scratch, { recursive: true, force: true, maxRetries: 5 })
  await mkdir(target, { recursive: true })
  const run = (command: string, ...args: string[]): Promise<string> =>
    runToEnd(
      `${title} could not be downloaded`,
      { command, args, env: { TMPDIR: scratch, LC_ALL: 'C' } },
      { cwd: scratch, logFile: join(scratch, 'download.log') },
    )

  report(`Downloading ${title}, once, into ${folder}`)
  let kilobytes = 0
  const progress = setInterval(async () => {
    // The clients delete their temporary files as they go.
    kilobytes = Math.max(kilobytes, Number.parseInt(await outputOf('du', '-sk', scratch), 10) || 0)
    if (!existsSync(folder)) report(`  ${title}: ${Math.round(kilobytes / 1024)} MB so far`)
  }, PROGRESS_EVERY_MS)
  await fetch({ target, scratch, run }).finally(() => clearInterval(progress))
  await rename(target, folder)
  await rm(scratch, { recursive: true, force: true })
  report(`Downloaded ${title}`)
}
