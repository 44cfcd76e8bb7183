// Installs and builds. It runs on a fresh clone, so it imports only what Node.js has.
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
export const inRoot = (...parts) => join(root, ...parts)
const readJson = (name) => JSON.parse(readFileSync(inRoot(name), 'utf8'))
const stampFile = inRoot('dist/.sources')

async function run(command, ...args) {
  const [status] = await once(spawn(command, args, { cwd: root, stdio: ['ignore', 2, 2] }), 'exit')
  if (status === 0) return
  console.error(`"${[command, ...args].join(' ')}" failed.`)
  process.exit(1)
}

function isInstalled() {
  // npm writes this list last, so an interrupted install has none.
  if (!existsSync(inRoot('node_modules/.package-lock.json'))) return false
  const installed = readJson('node_modules/.package-lock.json').packages
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  )
}

export async function installIfStale() {
  if (isInstalled()) return
  console.error('Installing the npm packages')
  // No package needs its install script. Under `npm install --global` or `npm pack --dry-run` this would inherit the flag.
  const here = ['--include=dev', '--ignore-scripts', '--global=false', '--dry-run=false']
  await run('npm', 'ci', ...here, '--no-audit', '--no-fund')
}

const sourceFolders = () => readJson('tsconfig.json').include.filter((folder) => existsSync(inRoot(folder)))

function sourceStamp() {
  const sources = sourceFolders().flatMap((folder) =>
    readdirSync(inRoot(folder), { recursive: true }).map((name) => join(folder, name)),
  )
  const hash = createHash('sha256')
  for (const path of ['package.json', 'package-lock.json', 'tsconfig.json', ...sources.sort()]) {
    if (!path.endsWith('.md') && statSync(inRoot(path)).isFile()) hash.update(path).update(readFileSync(inRoot(path)))
  }
  return hash.digest('hex')
}

/** Compiles the source into dist/ and puts the files that it reads at run time beside it. */
export async function build() {
  const stamp = sourceStamp()
  rmSync(inRoot('dist'), { recursive: true, force: true })
  // The page runs in a browser, so it has other globals and a project of its own.
  for (const project of ['.', 'console/page'])
    await run(process.execPath, 'node_modules/typescript/bin/tsc', '-p', project)
  // Hidden files are the user's: compose/.env may hold secrets, and dist/ goes into the package.
  const filter = (path) => !/^\.|\.(ts|md)$/.test(basename(path))
  for (const folder of sourceFolders()) cpSync(inRoot(folder), inRoot('dist', folder), { recursive: true, filter })
  for (const program of Object.values(readJson('package.json').bin)) {
    if (existsSync(inRoot(program))) chmodSync(inRoot(program), 0o755)
  }
  writeFileSync(stampFile, stamp)
}

export async function buildIfStale() {
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === sourceStamp()) return
  console.error('Building')
  await build()
}
