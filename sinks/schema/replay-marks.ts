import { addressColumns, stampColumns } from '../../proto/records/table.ts'
import { indexedKey } from './key.ts'

/** A replay's notes on stored rows, kept here so that its memory stays flat. A killed replay's notes expire. */
export const REPLAY_MARKS = 'stored_replay_marks'

const { device_key, channel } = addressColumns
const { device_ts: _deviceTime, ...stamp } = stampColumns

/** The columns that a mark copies from its row. */
export const MARKED_COLUMNS = { device_key, channel, ...stamp }

export const replayMarksTable = {
  name: REPLAY_MARKS,
  lines: [
    'run String',
    'mark LowCardinality(String)',
    'record LowCardinality(String)',
    ...Object.entries(MARKED_COLUMNS).map(([name, { sql }]) => `${name} ${sql}`),
    'marked_at DateTime DEFAULT now()',
  ],
  engine: [
    'MergeTree',
    'PARTITION BY run',
    `ORDER BY (mark, record, ${indexedKey()})`,
    'TTL marked_at + toIntervalDay(30)',
  ].join('\n'),
}
