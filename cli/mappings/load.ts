import { dirname } from 'node:path'
import type { Protocol } from '../../processors/decoder.ts'
import { withMappings } from '../../processors/mappings/index.ts'
import type { Mapping } from '../../processors/mappings/mapping.ts'
import { jsonFormat } from '../../proto/mappings/format.ts'
import { protobufFormat } from '../../proto/mappings/protobuf.ts'
import { messageOf } from '../../runtime/errors.ts'
import { aliasFault, ambiguities, mappingMistakes } from './checks.ts'
import { loadMessageType } from './proto-files.ts'
import { checkShape, type MappingEntry } from './schema.ts'
import { type Mistake, YamlSource } from './source.ts'

function mappingOf({ proto, stream, ...entry }: MappingEntry, home: string, at: Mistake['keys']): Mapping | Mistake {
  if (stream !== undefined && entry.topic.names.includes('stream')) {
    return { keys: [...at, 'stream'], cause: '`stream` is given twice: here, and as {stream} in `topic`' }
  }
  try {
    const format = proto ? protobufFormat(loadMessageType(home, proto)) : jsonFormat
    return { ...entry, stream: stream ?? entry.topic.lastWord ?? entry.protocol, format }
  } catch (error) {
    return { keys: [...at, 'proto'], cause: messageOf(error) }
  }
}

/** The built-in protocols with those of the file. A mistake in it is a `UsageError` with file, line and cause. */
export function loadMappings(file: string, builtIn: readonly Protocol[]): Protocol[] {
  const source = new YamlSource(file)
  const content = checkShape(source.data)
  if (Array.isArray(content)) throw source.refusal(content)

  const mistakes: Mistake[] = []
  const mappings: Mapping[] = []
  for (const [index, entry] of content.mappings.entries()) {
    const at = ['mappings', index]
    const mapping = mappingOf(entry, dirname(file), at)
    if ('cause' in mapping) mistakes.push(mapping)
    else {
      mistakes.push(...mappingMistakes(mapping, at, builtIn))
      mappings.push(mapping)
    }
  }
  const placed = (['aliases', 'mappings'] as const).flatMap((list) =>
    content[list].map(({ topic }, index) => {
      const keys = [list, index, 'topic']
      return { keys, line: source.lineOf(keys), pattern: topic }
    }),
  )
  mistakes.push(...ambiguities(placed, builtIn))
  if (mistakes.length > 0) throw source.refusal(mistakes)

  const targets = withMappings(builtIn, mappings, [])
  for (const [index, alias] of content.aliases.entries()) {
    const fault = aliasFault(alias, targets)
    if (fault) mistakes.push({ keys: ['aliases', index, 'as'], cause: `\`as\` ${fault}` })
  }
  if (mistakes.length > 0) throw source.refusal(mistakes)
  return withMappings(builtIn, mappings, content.aliases)
}
