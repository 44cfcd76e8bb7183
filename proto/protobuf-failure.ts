import type { JsonFailure } from './json.ts'

/** Why a payload did not decode. protobufjs's messages hold positions and lengths, never content. */
export function protobufFailure(typeName: string, error: unknown): JsonFailure {
  const { code, message } = error as NodeJS.ErrnoException
  return code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
    ? { kind: 'reject', reason: 'invalid_utf8', detail: `a string in the ${typeName} is not UTF-8` }
    : { kind: 'reject', reason: 'malformed_protobuf', detail: `cut off, or not a ${typeName}: ${message}` }
}
