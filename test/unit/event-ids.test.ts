// Stored rows are keyed by these values. A release that changes one stores a redelivered or replayed message beside
// its old row. So do not update them: find what changed the identity.
import { expect, test } from 'vitest'
import { loadMappings } from '../../cli/mappings/load.ts'
import { MessageDecoder } from '../../processors/decode/message.ts'
import { builtInProtocols } from '../../processors/protocols.ts'
import { mappingsFile } from '../support/mappings.ts'

const RECEIVED = 1794556805000
const BRIDGED = 'qos=1;retain=0;dup=0;receipt=0a1b2c3d4e5f-42'
const ORSUS = 'sys/eu/acme/SN1'
const ISO = '/ISO_21423/v1/IMR/amr-1'
const AT = '"2026-11-13T08:00:00Z"'
const hex = (digits: string) => Buffer.from(digits, 'hex')

const mappings = [
  { protocol: 'agv', topic: 'agv/{device}/counted', time: 't', identity: ['n'] },
  { protocol: 'agv', topic: 'agv/{device}/named', time: 't', identity: ['n', 'name'] },
]

/** For each row: its table, `event_id` and `key_ts`. */
function keysOf(topic: string, payload: string | Buffer, header = BRIDGED) {
  const decoder = new MessageDecoder(loadMappings(mappingsFile({ mappings }), builtInProtocols))
  const message = { topic, payload: Buffer.from(payload), header, receivedAt: RECEIVED, partition: 3, offset: 7 }
  return decoder.decode(message).rows.map(({ table, stamp }) => `${table.name} ${stamp.event_id} ${stamp.key_ts}`)
}

test.each([
  [
    'a heartbeat',
    `${ORSUS}/uplink`,
    `{"msg_type":"heartbeat","boot_id":"b1","seq":2,"ts":${AT}}`,
    ['device_events -1181006356637144599 0'],
  ],
  [
    'a register',
    `${ORSUS}/uplink`,
    `{"msg_type":"register","boot_id":"b1","seq":2,"ts":${AT}}`,
    ['device_events 4433533073584865164 0'],
  ],
  [
    'an offline',
    `${ORSUS}/uplink`,
    `{"msg_type":"offline","boot_id":"b1","seq":2,"ts":${AT}}`,
    ['device_events 5808835717826846359 1794556805000'],
  ],
  [
    'telemetry',
    `${ORSUS}/telemetry/odom`,
    '{"seq":5,"device_ts":1794556800000,"payload":{"x":1,"y":2}}',
    ['telemetry -5619125981571826432 1794556800000'],
  ],
  [
    'telemetry from 1970',
    `${ORSUS}/telemetry/odom`,
    '{"seq":5,"device_ts":5000,"payload":{"x":1,"y":2}}',
    ['telemetry -4402835203144306819 5000'],
  ],
  [
    'telemetry in seconds',
    `${ORSUS}/telemetry/odom`,
    '{"seq":5,"device_ts":1794556800,"payload":{}}',
    ['telemetry 4329739202160910937 1794556800000'],
  ],
  ['telemetry with no time', `${ORSUS}/telemetry/odom`, '{"seq":5,"payload":{}}', ['telemetry -8164716953510454293 0']],
  [
    'a 64-bit seq',
    `${ORSUS}/telemetry/odom`,
    '{"seq":9007199254740993,"device_ts":1794556800000}',
    ['telemetry -6371590517234881917 1794556800000'],
  ],
  [
    'a command',
    `${ORSUS}/downlink`,
    `{"command_id":"c1","issued_at":${AT}}`,
    ['command_events -1175911057508012987 0'],
  ],
  [
    'a result',
    `${ORSUS}/uplink`,
    `{"status":"failed","command_id":"c1","data":{"é":1},"ts":${AT}}`,
    ['command_events 4566524254207928669 0'],
  ],
  [
    'a task event',
    `${ORSUS}/task/uplink`,
    '{"task_id":"t1","timestamp":1794556800000}',
    ['task_events 551683940491437190 1794556800000'],
  ],
  ['a will', 'r/bot-1/state', '0|***', ['device_events -8671657772163054680 1794556805000']],
  [
    'ORO stats',
    'r/bot-1/system/stats',
    hex('0880d095ffbc311d0000803e'),
    ['system_stats 1537371597762009776 1700000000000'],
  ],
  [
    'two rows of one table',
    'r/bot-1/custom',
    hex('12100a060a01611201310a060a0162120132'),
    ['key_values -6541138367441551902 1794556805000', 'key_values 373099156372815314 1794556805000'],
  ],
  ['an ISO reading', `${ISO}/footprint`, `{"timestamp":${AT}}`, ['telemetry 2127508058592652094 1794556800000']],
  ['an ISO request', `${ISO}/request/q1`, `{"timestamp":${AT},"details":[]}`, ['command_events 1283483095669718677 0']],
  [
    'its status',
    `${ISO}/request/q1/status`,
    `{"timestamp":${AT},"sequenceId":1,"status":"ACCEPTED"}`,
    ['command_events -5402917834869837907 1794556800000', 'task_events -6776877879816967046 1794556800000'],
  ],
  ['a mapped counter', 'agv/a/counted', '{"n":5,"t":1794556800000}', ['telemetry -7605173703564573004 1794556800000']],
  [
    'mapped fields',
    'agv/a/named',
    '{"n":5,"name":"x","t":1794556800000}',
    ['telemetry 4589579005209182148 1794556800000'],
  ],
  ['an unknown topic', 'system/x', 'text', ['other_messages 1509155849166434064 1794556805000']],
  ['a dead letter', `${ORSUS}/alarm`, '{', ['dead_letters 588513911431884090 1794556805000']],
])('the keys of %s never change', (_, topic, payload, keys) => {
  expect(keysOf(topic, payload)).toEqual(keys)
})

test('nor do those of a record that no bridge wrote', () => {
  expect(keysOf('r/bot-1/state', '0|***', '')).toEqual(['device_events 2232542438823759435 1794556805000'])
})
