import { type JsonDocument, type JsonFailure, parseJsonObject } from '../json.ts'
import type { Masker } from '../protocol.ts'
import { jsonMasker } from './json-secrets.ts'
import type { FieldPath } from './path.ts'

/** A payload as JSON, whatever it was on the wire. */
export type Document = Pick<JsonDocument, 'kind' | 'text' | 'value' | 'sourceAt'>

export interface PayloadFormat {
  read(payload: Buffer): Document | JsonFailure
  /** Why no message can have a value there, if the format knows. `isSecret` lets the path pass through whole lists. */
  pathFault(path: FieldPath, isSecret: boolean): string | undefined
  /** For paths that have no fault. */
  masker(secrets: readonly FieldPath[]): Masker
}

export const jsonFormat: PayloadFormat = { read: parseJsonObject, pathFault: () => undefined, masker: jsonMasker }
