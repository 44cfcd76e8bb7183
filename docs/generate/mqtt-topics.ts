import type { Protocol } from '../../processors/decoder.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { IGNORE_REASONS, REJECT_REASONS } from '../../proto/reasons.ts'
import { code, page, table } from './markdown.ts'

function protocolSections({ name, filters, topics, assumptions }: Protocol): string[] {
  const rows = topics.map(({ topic, about, views }) => [
    code(topic),
    about,
    views.map((view) => `[${view}](tables.md#${view})`).join(', '),
  ])
  return [
    `## ${name}`,
    `The bridge subscribes to ${filters.map(code).join(', ')}.`,
    table(['Topic', 'Content', 'Views'], rows),
    ...(assumptions ? [`### What we assume about ${name}`, assumptions.map((one) => `- ${one}`).join('\n')] : []),
  ]
}

function reasonTable(reasons: Readonly<Record<string, string>>): string {
  return table(
    ['Reason', 'Meaning'],
    Object.entries(reasons).map(([reason, meaning]) => [code(reason), meaning]),
  )
}

export function mqttTopicsPage(): string {
  return page(
    'MQTT topics',
    'Each topic that fleetstream decodes, and the views that it feeds. A message on any other subscribed topic is ' +
      'kept in `other_messages`.',
    ...builtInProtocols.flatMap(protocolSections),
    '## Why a message becomes a dead letter',
    reasonTable(REJECT_REASONS),
    '## Why a message yields no row',
    reasonTable(IGNORE_REASONS),
  )
}
