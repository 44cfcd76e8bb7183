import { build, installIfStale } from './set-up.mjs'

await installIfStale()
await build()
