import { commands } from './commands.ts'
import { devices } from './devices.ts'
import { eventViews } from './event-views.ts'
import { tasks } from './tasks.ts'
import { timeline } from './timeline.ts'
import type { ViewDefinition } from './view.ts'

/** Every view, each after those that it reads. */
export const views: readonly ViewDefinition[] = [...eventViews, devices, tasks, commands, timeline]
