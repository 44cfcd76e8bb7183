import type { Protocol } from './decoder.ts'

export const builtInProtocols: readonly Protocol[] = []
