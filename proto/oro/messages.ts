import { fileURLToPath } from 'node:url'
import protobuf from 'protobufjs'
import type { Int64 } from '../records/column.ts'
import type * as fields from './fields.ts'

/** A message to encode: any field may be left out, at any depth. */
export type Draft<Value> = Value extends Buffer | fields.WireInt64 | string | boolean | null | undefined
  ? Value
  : Value extends (infer Item)[]
    ? readonly Draft<Item>[]
    : { readonly [Name in keyof Value]?: Draft<Value[Name]> }

export interface MessageType<Message> {
  readonly name: string
  encode(message: Draft<Message>): Buffer
  /** Throws on bytes that are cut off or malformed, and on a string that is not UTF-8. */
  decode(payload: Buffer): Message
}

const files = ['system', 'motion', 'custom', 'monitoring', 'files', 'commands'].map((name) =>
  fileURLToPath(new URL(`./${name}.proto`, import.meta.url)),
)
const schema = new protobuf.Root().loadSync(files, { keepCase: true })

// protobufjs gives an absent bytes field as an empty array, which is no buffer.
for (const type of (schema.lookup('oro') as protobuf.Namespace).nestedArray) {
  if (!(type instanceof protobuf.Type)) continue
  for (const field of type.fieldsArray) if (field.bytes) type.ctor.prototype[field.name] = Buffer.alloc(0)
}

function messageType<Message>(name: string): MessageType<Message> {
  const type = schema.lookupType(`oro.${name}`)
  return {
    name,
    encode: (message) => type.encode(message as object).finish() as Buffer,
    decode: (payload) => type.decode(payload) as Message,
  }
}

export const SystemStatsMessage = messageType<fields.SystemStatsMessage>('SystemStatsMessage')
export const LocationAndPoseMessage = messageType<fields.LocationAndPoseMessage>('LocationAndPoseMessage')
export const PoseMessage = messageType<fields.PoseMessage>('PoseMessage')
export const OdometryDataMessage = messageType<fields.OdometryDataMessage>('OdometryDataMessage')
export const PathDataMessage = messageType<fields.PathDataMessage>('PathDataMessage')
export const MapMessage = messageType<fields.MapMessage>('MapMessage')
export const MapRequest = messageType<fields.MapRequest>('MapRequest')
export const GpsFixMessage = messageType<fields.GpsFixMessage>('GpsFixMessage')
export const CustomDataMessage = messageType<fields.CustomDataMessage>('CustomDataMessage')
export const RosDiagnosticsMessage = messageType<fields.RosDiagnosticsMessage>('RosDiagnosticsMessage')
export const RosDiagnosticsStatusMessage =
  messageType<fields.RosDiagnosticsStatusMessage>('RosDiagnosticsStatusMessage')
export const AlertMessage = messageType<fields.AlertMessage>('AlertMessage')
export const RosOutMessage = messageType<fields.RosOutMessage>('RosOutMessage')
export const RosMonitorMessage = messageType<fields.RosMonitorMessage>('RosMonitorMessage')
export const CameraMessage = messageType<fields.CameraMessage>('CameraMessage')
export const RobotFilesUpdateMessage = messageType<fields.RobotFilesUpdateMessage>('RobotFilesUpdateMessage')
export const RosbagUpdateMessage = messageType<fields.RosbagUpdateMessage>('RosbagUpdateMessage')
export const DatabagUpdateMessage = messageType<fields.DatabagUpdateMessage>('DatabagUpdateMessage')
export const Echo = messageType<fields.Echo>('Echo')
export const CustomScriptCommandMessage = messageType<fields.CustomScriptCommandMessage>('CustomScriptCommandMessage')
export const CustomScriptStatusMessage = messageType<fields.CustomScriptStatusMessage>('CustomScriptStatusMessage')
export const CustomCommandRosMessage = messageType<fields.CustomCommandRosMessage>('CustomCommandRosMessage')
export const TeleopGoCommand = messageType<fields.TeleopGoCommand>('TeleopGoCommand')
export const Nav2DPathMessage = messageType<fields.Nav2DPathMessage>('Nav2DPathMessage')
export const ModuleStateOptionsMessage = messageType<fields.ModuleStateOptionsMessage>('ModuleStateOptionsMessage')

/** The nearest number, which is exact for any real time or size. */
export function toNumber(value: fields.WireInt64): number {
  return typeof value === 'number' ? value : value.high * 2 ** 32 + (value.low >>> 0)
}

export function toInt64(value: fields.WireInt64): Int64 {
  const nearest = toNumber(value)
  if (typeof value === 'number' || Number.isSafeInteger(nearest)) return nearest
  return (BigInt(value.high) << 32n) | BigInt(value.low >>> 0)
}

/** The bytes that one field of the outermost message takes, found without decoding it. Throws like `decode`. */
export function fieldSize(payload: Buffer, fieldNumber: number): number {
  const reader = protobuf.Reader.create(payload)
  let size = 0
  while (reader.pos < reader.len) {
    const start = reader.pos
    const tag = reader.uint32()
    reader.skipType(tag & 7)
    if (tag >>> 3 === fieldNumber) size += reader.pos - start
  }
  return size
}
