import { eventViews } from './event-views.ts'
import type { ViewDefinition } from './view.ts'

/** Every view, each after those that it reads. */
export const views: readonly ViewDefinition[] = [...eventViews]
