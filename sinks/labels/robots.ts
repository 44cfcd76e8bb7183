import { canonicalId } from '../../proto/iso21423/topics.ts'
import { deviceKey, deviceOfKey } from '../../proto/protocol.ts'
import { Failure } from '../../runtime/errors.ts'
import { QUALIFIERS } from '../views/device-labels.ts'
import type { Naming } from './sheet.ts'

/** What is left of an id when a spreadsheet has taken it for a number, or someone has typed it in another case. */
const blurred = (id: string): string =>
  id
    .toLowerCase()
    .replace(/^0+(?=.)/, '')
    .replace(/^(\d+)[.,]0+$/, '$1')
const ROUNDED_NUMBER = /^\d(?:[.,]\d+)?E\+\d+$/i
const AS_TEXT = 'Format the column as text and enter the ids again'

function fromKey(naming: Naming): Naming {
  const { device_key } = naming
  const robot = { device_key, ...deviceOfKey(device_key) }
  if (!robot.protocol || deviceKey(robot) !== device_key)
    throw new Failure(`"${device_key}" is not protocol/region/tenant/device.`)
  const contrary = (['device_id', ...QUALIFIERS] as const).find((name) => naming[name] && naming[name] !== robot[name])
  if (contrary) throw new Failure(`${contrary} "${naming[contrary]}" does not agree with the key ${device_key}.`)
  return robot
}

/** Finds which of the robots that have been seen a row means. */
export class KnownRobots {
  readonly #byBlurredId: Map<string, Naming[]>

  constructor(robots: readonly Naming[]) {
    this.#byBlurredId = Map.groupBy(robots, ({ device_id }) => blurred(device_id))
  }

  /** A robot that has not been seen comes back as the row named it, with no `device_key`. */
  resolve(naming: Naming): Naming {
    if (naming.device_key) return fromKey(naming)
    const { device_id } = naming
    if (!device_id) throw new Failure('the row names no robot.')
    const fits = (robot: Naming, name: keyof Naming): boolean => naming[name] === '' || naming[name] === robot[name]
    const alike = this.#byBlurredId.get(blurred(device_id)) ?? []
    const fitting = alike.filter((robot) => QUALIFIERS.every((name) => fits(robot, name)))
    const exact = fitting.filter((robot) => canonicalId(robot.device_id) === canonicalId(device_id))
    const keys = (robots: Naming[]): string =>
      robots
        .map(({ device_key }) => device_key)
        .sort()
        .slice(0, 5)
        .join(', ')

    if (exact.length > 1) {
      throw new Failure(
        `"${device_id}" is the id of ${exact.length} robots: ${keys(exact)}. Add a column tenant_id, region, protocol or device_key.`,
      )
    }
    if (exact[0]) return exact[0]
    if (fitting.length > 0) {
      throw new Failure(
        `no robot has the id "${device_id}", but there is ${keys(fitting)}. Were leading zeros or the case lost? ${AS_TEXT}, or give a device_key.`,
      )
    }
    if (ROUNDED_NUMBER.test(device_id))
      throw new Failure(`a spreadsheet has rounded the id "${device_id}". ${AS_TEXT}.`)
    for (const robot of alike.filter((one) => fits(one, 'protocol'))) {
      const lacking = QUALIFIERS.find((name) => robot[name] === '' && naming[name] !== '')
      if (lacking)
        throw new Failure(
          `${robot.device_key} has no ${lacking}. That column picks robots: to store it as a label, give it another name.`,
        )
    }
    return naming
  }
}
