import type { Protocol } from './decoder.ts'
import { oro } from './oro/index.ts'
import { orsus } from './orsus/index.ts'

export const builtInProtocols: readonly Protocol[] = [oro, orsus]
