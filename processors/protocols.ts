import type { Protocol } from './decoder.ts'
import { iso21423 } from './iso21423/index.ts'
import { oro } from './oro/index.ts'
import { orsus } from './orsus/index.ts'

export const builtInProtocols: readonly Protocol[] = [oro, orsus, iso21423]
