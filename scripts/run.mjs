// Installs and builds what is stale, then becomes the given program of dist/, so that signals reach it directly.
import { pathToFileURL } from 'node:url'
import { buildIfStale, inRoot, installIfStale } from './set-up.mjs'

// npm passes signals on, but cannot when it gets SIGKILL.
const npm = process.ppid
const watch = setInterval(() => {
  if (process.ppid === npm) return
  clearInterval(watch)
  process.kill(process.pid, 'SIGTERM')
}, 250).unref()

await installIfStale()
await buildIfStale()

const program = inRoot(process.argv[2])
process.argv.splice(1, 2, program)
await import(pathToFileURL(program))
