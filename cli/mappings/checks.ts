import { covers, overlap } from '../../bridge/filters.ts'
import type { Protocol } from '../../processors/decoder.ts'
import { decoderOf } from '../../processors/mappings/index.ts'
import { type Alias, type Mapping, pathsRead } from '../../processors/mappings/mapping.ts'
import { ANY_STEP, type FieldPath } from '../../proto/mappings/path.ts'
import { TopicPattern } from '../../proto/mappings/pattern.ts'
import { locate } from '../../proto/protocol.ts'
import { otherMessages } from '../../proto/records/tables/undecoded.ts'
import { labelOf } from './schema.ts'
import type { Mistake } from './source.ts'

const MAPPED_NAMES = ['region', 'tenant', 'device', 'stream', '#']

function topicFault({ topic, protocol }: Mapping, builtIn: readonly Protocol[]): string | undefined {
  const unknown = topic.names.find((name) => !MAPPED_NAMES.includes(name))
  if (unknown) return `has {${unknown}}; the names are {region}, {tenant}, {device} and {stream}, and + skips a level`
  if (!topic.names.includes('device')) return 'needs {device} at the level that names the robot'
  const namesake = builtIn.find(({ name }) => name === protocol)
  if (!namesake || namesake.filters.some((filter) => covers(filter, topic.filter))) return undefined
  return `lies outside the built-in protocol ${protocol}, so \`protocol\` needs a name of its own`
}

function isWithin(path: FieldPath, secret: FieldPath): boolean {
  return secret.every((step, depth) => depth < path.length && (step === ANY_STEP || step === path[depth]))
}

/** `at` leads to the mapping in the file. */
export function mappingMistakes(mapping: Mapping, at: Mistake['keys'], builtIn: readonly Protocol[]): Mistake[] {
  const { format, secrets } = mapping
  const readFault = (path: FieldPath): string | undefined => {
    if (path.includes(ANY_STEP)) return 'has *, which only a secret may have'
    if (secrets.some((secret) => isWithin(path, secret))) return 'reads a secret, which is masked before that'
    return schemaFault(path, false)
  }
  const schemaFault = (path: FieldPath, isSecret: boolean): string | undefined => {
    const fault = format.pathFault(path, isSecret)
    return fault && `does not fit the message: ${fault}`
  }
  const faults = [
    { keys: ['topic'], fault: topicFault(mapping, builtIn) },
    ...pathsRead(mapping).map(({ keys, path }) => ({ keys, fault: readFault(path) })),
    ...secrets.map((path, index) => ({ keys: ['secrets', index], fault: schemaFault(path, true) })),
  ]
  return faults.flatMap(({ keys, fault }) => {
    const whole = [...at, ...keys]
    return fault ? [{ keys: whole, cause: `${labelOf(whole)} ${fault}` }] : []
  })
}

/** The topics that a protocol decodes, as far as its reference lists them. */
function decodedPatterns(protocols: readonly Protocol[]): { name: string; pattern: TopicPattern }[] {
  return protocols.flatMap(({ name, topics }) =>
    topics
      .filter(({ views }) => views.some((view) => view !== otherMessages.name))
      .map(({ topic }) => ({ name, pattern: new TopicPattern(topic) })),
  )
}

/** Why the target of an alias leads nowhere, if so. */
export function aliasFault({ topic, as }: Alias, targets: readonly Protocol[]): string | undefined {
  if (as.text.split('/').includes('+')) return 'may not have +: give that level a {name} here and in `topic`'
  const missing = as.names.find((name) => !topic.names.includes(name))
  if (missing) return `has ${missing === '#' ? '#' : `{${missing}}`}, which \`topic\` lacks, so nothing fills it in`
  const sample = as.fill(new Map(as.names.map((name) => [name, 'any'])))
  const endsOpen = /[}#]$/.test(as.text)
  const filters = targets.flatMap((protocol) => protocol.filters)
  if (
    decoderOf(targets, sample) ||
    (endsOpen && (locate(targets, sample) || filters.some((one) => overlap(one, as.filter))))
  ) {
    return undefined
  }
  return 'is no topic that a built-in protocol or a mapping decodes'
}

export interface PlacedPattern {
  readonly keys: Mistake['keys']
  readonly line: number
  readonly pattern: TopicPattern
}

/** No topic may have two meanings. */
export function ambiguities(placed: readonly PlacedPattern[], builtIn: readonly Protocol[]): Mistake[] {
  const taken = decodedPatterns(builtIn).map(({ name, pattern }) => ({
    pattern,
    owner: `the built-in protocol ${name}`,
  }))
  return placed
    .toSorted((one, other) => one.line - other.line)
    .flatMap(({ keys, line, pattern }) => {
      const rival = taken.find((other) => overlap(other.pattern.filter, pattern.filter))
      taken.push({ pattern, owner: `line ${line}` })
      if (!rival) return []
      const cause = `\`topic\` is ambiguous: a message could match both it and ${rival.pattern.text} of ${rival.owner}`
      return [{ keys, cause }]
    })
}
