import { mkdtemp, readdir, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { cached, type Download } from '../../compose/launcher/cache.ts'

beforeEach(async () => {
  const home = await mkdtemp(join(tmpdir(), 'fleetstream-cache-'))
  vi.stubEnv('XDG_CACHE_HOME', home)
  vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  return () => rm(home, { recursive: true })
})

function entry(script: string) {
  const fetch = vi.fn(({ run, target }: Download) => run('sh', '-c', `cd "$0"; ${script}`, target))
  return { key: 'tool-1', title: 'Tool', check() {}, fetch }
}

test('two who want an entry at once share one download', async () => {
  const tool = entry('touch whole')
  const [first, second] = await Promise.all([cached(tool), cached(tool)])
  expect(second).toBe(first)
  expect(await readdir(first)).toEqual(['whole'])
  expect(tool.fetch).toHaveBeenCalledOnce()
})

test('a download that broke off says why, and nothing of it reaches the next one', async () => {
  await expect(cached(entry('touch half; echo "ERROR: connection reset"; echo bye; exit 1'))).rejects.toThrow(
    /^Tool could not be downloaded \(ERROR: connection reset\); see /,
  )
  const folder = await cached(entry('touch whole'))
  expect(await readdir(folder)).toEqual(['whole'])
  expect(await readdir(dirname(folder))).toEqual(['tool-1'])
})

test('what only the download needs is not asked for once the entry is there', async () => {
  const withoutMaven = { ...entry('touch whole'), check: () => Promise.reject(new Error('needs Maven')) }
  await expect(cached(withoutMaven)).rejects.toThrow('needs Maven')
  const folder = await cached(entry('touch whole'))
  expect(await cached(withoutMaven)).toBe(folder)
})
