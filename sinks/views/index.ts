import { commands } from './commands.ts'
import { deviceHours } from './device-hours.ts'
import { deviceLabels } from './device-labels.ts'
import { deviceSessions } from './device-sessions.ts'
import { devices } from './devices.ts'
import { eventViews } from './event-views.ts'
import { sequenceGaps } from './sequence-gaps.ts'
import { tasks } from './tasks.ts'
import { timeline } from './timeline.ts'
import type { ViewDefinition } from './view.ts'

/** Every view, each after those that it reads. */
export const views: readonly ViewDefinition[] = [
  ...eventViews,
  devices,
  tasks,
  commands,
  timeline,
  deviceSessions,
  deviceHours,
  sequenceGaps,
  deviceLabels,
]
