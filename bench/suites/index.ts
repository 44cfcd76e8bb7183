import { live, sizing } from './live.ts'
import { pipelines } from './pipelines.ts'
import { queries } from './queries.ts'
import { bridges, memory, scaling } from './stages.ts'
import { starts } from './starts.ts'
import { messages, settings } from './wide.ts'

export const suites = { pipelines, bridges, messages, settings, live, memory, scaling, sizing, queries, starts }
export type SuiteName = keyof typeof suites
export type Results = { [Name in SuiteName]: Awaited<ReturnType<(typeof suites)[Name]['run']>> }
