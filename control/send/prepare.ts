import type { z } from 'zod'
import { parseJsonObject } from '../../proto/json.ts'
import type { Device } from '../../proto/protocol.ts'
import { UsageError } from '../../runtime/errors.ts'
import { oroCommand } from './oro.ts'
import { type OroType, oroTypes } from './oro-types.ts'
import { orsusCommand } from './orsus.ts'
import { orsusTypes } from './orsus-types.ts'
import { type CommandOptions, checkParams, type Outgoing } from './outgoing.ts'

/** Each command type's parameters. */
export type CommandParams = { [Type in keyof typeof orsusTypes]: z.input<(typeof orsusTypes)[Type]> } & {
  [Type in keyof typeof oroTypes]: z.input<(typeof oroTypes)[Type]['params']>
}

const oroByName = new Map<string, OroType>(Object.entries(oroTypes))

export const schemasByProtocol = {
  orsus: new Map<string, z.ZodType>(Object.entries(orsusTypes)),
  oro: new Map([...oroByName].map(([type, { params }]) => [type, params])),
}

// A wildcard would make this listen to other robots, and brokers drop a client whose topic has a control character.
const DEVICE_KEY = /^(?:(orsus)\/([^/+#\p{Cc}]*)\/([^/+#\p{Cc}]*)|(oro)\/\/)\/([^/+#\p{Cc}]+)$/u

export function deviceOf(key: string): Device & { protocol: 'orsus' | 'oro' } {
  const [, orsus, region = '', tenant_id = '', , device_id] = DEVICE_KEY.exec(key) ?? []
  if (device_id === undefined) {
    throw new UsageError('The device key must be orsus/REGION/TENANT/DEVICE or oro///ROBOT, with no + or #.')
  }
  return { protocol: orsus ? 'orsus' : 'oro', region, tenant_id, device_id }
}

/** Checks a command and makes its message. Nothing is sent. */
export function prepareCommand(deviceKey: string, type: string, paramsText: string, options: CommandOptions): Outgoing {
  const device = deviceOf(deviceKey)
  const schemas = schemasByProtocol[device.protocol]
  const schema = schemas.get(type)
  if (!schema)
    throw new UsageError(`${type} is no command of ${device.protocol}. It has: ${[...schemas.keys()].join(', ')}.`)
  if (options.commandId?.trim() === '') throw new UsageError('The command id must not be empty.')
  const params = parseJsonObject(Buffer.from(paramsText))
  if (params.kind === 'reject') throw new UsageError(`The params must be one JSON object: ${params.detail}.`)
  const checked = checkParams(type, schema, params.value)
  const oroType = oroByName.get(type)
  if (!oroType) return orsusCommand(device, type, params.text.trim(), options)
  return oroCommand(device.device_id, type, oroType.build(checked, options.commandId), options)
}
