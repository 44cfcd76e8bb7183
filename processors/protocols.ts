import type { Protocol } from './decoder.ts'
import { orsus } from './orsus/index.ts'

export const builtInProtocols: readonly Protocol[] = [orsus]
