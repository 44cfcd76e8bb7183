export const FLOOR = '11111111-2222-4333-8444-555555555555'

export const at = (x: number, y: number, ccsId = FLOOR) => ({ locationPoint: { ccsId, x, y, z: 0 } })

export const action = (code: string, status: object = {}, type = 'move') => ({
  type,
  version: '1.0',
  status: { code, ...status },
})

/** An ISO 21423 robot's messages, retained where the standard retains them. */
export function isoRobot(id: string) {
  const raw = (resource: string, payload: string | object, retain = true) => ({
    topic: `/ISO_21423/v1/IMR/${id}/${resource}`,
    payload,
    retain,
  })
  const on = (resource: string, time: number, fields: object, retain = true) =>
    raw(resource, { timestamp: new Date(time).toISOString(), ...fields }, retain)
  const details = { imrModel: 'L300', softwareVersions: [{ moduleName: 'nav', moduleVersion: '2.4' }] }
  return {
    raw,
    on,
    will: raw('disconnection', '{"states":["LOST_CONNECTION"]}'),
    erase: (resource: string) => raw(resource, ''),
    identity: (time: number) => on('identity', time, { id, capabilities: { provides: ['status'] }, details }),
    status: (time: number, ...states: string[]) => on('status', time, { entityId: id, states }),
    request: (request: string, time: number) =>
      on(`request/${request}`, time, { sequenceId: 1, details: [{ type: 'move', version: '1.0' }] }),
    answer: (request: string, time: number, sequenceId: number, status: string, detailStatuses = [action(status)]) =>
      on(`request/${request}/status`, time, { source: id, sequenceId, status, detailStatuses }),
  }
}
