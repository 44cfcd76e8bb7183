import { installIfStale } from './set-up.mjs'

await installIfStale()
