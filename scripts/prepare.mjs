// npm runs this after an install in a clone, before `npm pack`, and when it installs the package from a git URL.
import { buildIfStale, installIfStale } from './set-up.mjs'

await installIfStale()
await buildIfStale()
