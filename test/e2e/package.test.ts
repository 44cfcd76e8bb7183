import { execFile } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { Fleetstream } from '../support/cli.ts'

const ROOT = resolve(import.meta.dirname, '../..')
const home = mkdtempSync(join(tmpdir(), 'fleetstream-package-'))
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 10 }))

// `npm test` tells its children where this project is.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== 'npm_config_local_prefix'))

async function run(cwd: string, command: string, ...args: string[]) {
  const running = promisify(execFile)(command, args, { cwd, env })
  return (await running.catch((error) => expect.fail(`${error.message}\n${error.stdout}`))).stdout
}

async function install(name: string, source: string) {
  const project = join(home, name)
  mkdirSync(project)
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }')
  await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source)
  return project
}

async function expectSimulatedRows(project: string) {
  const { HOME, XDG_CACHE_HOME } = process.env
  const main = join(project, 'node_modules/.bin/fleetstream')
  const dev = new Fleetstream(['dev', '--simulate', '--random-ports'], { HOME, XDG_CACHE_HOME }, { cwd: project, main })
  onTestFinished(() => void dev.child.kill('SIGKILL'))
  await expect.poll(() => dev.stdout + dev.stderr).toMatch(/Rows: [1-9]\d* in poses/)
  expect(Number(await run(project, main, 'query', '--format', 'TSV', 'SELECT count() FROM poses'))).toBeGreaterThan(0)
}

describe('installed from npm pack', () => {
  let project: string
  beforeAll(async () => {
    await run(ROOT, 'npm', 'pack', '--pack-destination', home)
    project = await install('packed', join(home, readdirSync(home).find((name) => name.endsWith('.tgz')) ?? ''))
  })

  test('dev --simulate gives rows', () => expectSimulatedRows(project))

  test('it brings no tests and no tools for development', () => {
    const present = (path: string) => existsSync(join(project, 'node_modules', path))
    const unwanted = ['fleetstream/test', 'fleetstream/dist/bench', 'typescript', 'testcontainers']
    expect(unwanted.filter(present)).toEqual([])
  })

  test("the manual's example compiles against the declarations, and runs", async () => {
    const example = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/library.md'), 'utf8'))?.[1]
    const misuse = `// @ts-expect-error: a row has only its own table's columns
      export type Wrong = import('fleetstream').Rows['alarms']['cpu_load']`
    writeFileSync(join(project, 'example.ts'), `${example}\n${misuse}`)
    const options = ['--strict', '--module', 'nodenext', '--types', 'node', '--skipLibCheck', 'false']
    await run(project, process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'), ...options, 'example.ts')
    expect(await run(project, process.execPath, 'example.js')).toBe('bot-1 battery 87\n')
  })
})

test('installed from a git URL, dev --simulate gives rows', { timeout: 600_000 }, async () => {
  // A repository of the files as they are now, committed or not.
  const repository = join(home, 'repository')
  const untracked = ['.git', 'node_modules', 'dist', '.fleetstream']
  cpSync(ROOT, repository, { recursive: true, filter: (path) => !untracked.includes(basename(path)) })
  const settings = ['user.name=test', 'user.email=test@localhost', 'commit.gpgsign=false'].flatMap((one) => ['-c', one])
  for (const args of [['init'], ['add', '.'], ['commit', '-qm', 'all']])
    await run(repository, 'git', ...settings, ...args)
  await expectSimulatedRows(await install('cloned', `git+file://${repository}`))
})
