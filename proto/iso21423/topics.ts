/** The leading slash is part of the topic. */
export const ISO_ROOT = '/ISO_21423'
const VERSION = 'v1'

export const RESOURCE = {
  identity: 'identity',
  status: 'status',
  disconnection: 'disconnection',
  odometry: 'odometry',
  battery: 'batteryStatus',
  localTrajectory: 'localTrajectory',
  globalPlan: 'globalPlan',
  globalPath: 'globalPath',
  footprint: 'footprint',
  customData: 'customData',
  activeRequests: 'activeRequestsStatus',
  /** On the wire the request's id follows `request`. */
  request: 'request',
  requestStatus: 'request/status',
} as const

export interface EntityTopic {
  /** Empty where the topic leaves it out. */
  readonly entityType: string
  readonly entityId: string
  /** Without the id of a request. */
  readonly resource: string
  readonly requestId: string
}

export const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i

/** A UUID may be written in either case. Any other id stays as it is. */
export function canonicalId(id: string): string {
  return UUID.test(id) ? id.toLowerCase() : id
}

export function entityTopic(entityType: string, entityId: string, ...resource: string[]): string {
  return [ISO_ROOT, VERSION, entityType, entityId, ...resource].join('/')
}

/** Undefined for a topic of another version, and for one that names no entity. */
export function parseEntityTopic(topic: string): EntityTopic | undefined {
  if (!topic.startsWith(`${ISO_ROOT}/${VERSION}/`)) return undefined
  const levels = topic.split('/').slice(3)
  // One clause of the draft has no entity type in the topic of a request's status.
  if (levels[1] === RESOURCE.request) levels.unshift('')
  const [entityType = '', entityId, ...rest] = levels
  if (!entityId) return undefined
  const [requestId = ''] = rest[0] === RESOURCE.request ? rest.splice(1, 1) : []
  const resource = rest.join('/').replace(/^activeRequestStatus$/, RESOURCE.activeRequests)
  return { entityType, entityId: canonicalId(entityId), resource, requestId: canonicalId(requestId) }
}
