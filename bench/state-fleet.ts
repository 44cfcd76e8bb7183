import type { Lane } from './contender.ts'

export interface StateFleet extends Lane {
  readonly robots: number
  readonly tasks: number
}

/** What was measured, and the result. */
export type Measurement = [string, string]

/** The reports on each task. */
export const STATUSES = ['pending', 'running', 'running', 'completed']
