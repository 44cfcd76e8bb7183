import { oro } from '../../processors/oro/index.ts'

export function maskOro(topic: string, payload: Buffer | string) {
  const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload
  return oro.maskerFor(oro.address(topic), topic)?.(bytes) ?? bytes
}

/** Masks and decodes a message of the robot `bot`. */
export function decodeOro(subtopic: string, payload: Buffer | string) {
  const topic = `r/bot/${subtopic}`
  const address = oro.address(topic)
  return oro.decoderFor(address, topic)(maskOro(topic, payload), address, topic)
}

/** The rows of a message, each with its stamp and values in one object. */
export function oroRows(subtopic: string, payload: Buffer | string) {
  const decoded = decodeOro(subtopic, payload)
  if (decoded.kind !== 'rows') throw new Error(`no rows: ${JSON.stringify(decoded)}`)
  return decoded.rows.map(({ table, values, time, ...stamp }) => {
    const { is_costmap } = values
    return { view: table.views[is_costmap ? 1 : 0].name, ...values, ...stamp, time: time || null }
  })
}
