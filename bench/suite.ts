import type { WorkloadName } from './workloads.ts'

/** The command line. A size that is left out has the suite's own default. */
export interface Options {
  readonly messages?: number
  readonly robots?: number
  readonly rounds?: number
  readonly partitions: number
  readonly workload: WorkloadName
  /** Picks the rows of the suite's table whose names match. */
  readonly only: RegExp
  readonly warmUp: boolean
  readonly signal: AbortSignal
}

export interface Suite<Result> {
  readonly about: string
  /** The result is plain data, so that it can be saved and shown again. */
  run(options: Options): Promise<Result>
  /** As Markdown. */
  show(result: Result): string
}
