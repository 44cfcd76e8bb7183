import { FINAL_STATUSES, OPEN_STATUSES } from '../../proto/records/task.ts'
import { clickhouseSettings } from '../../runtime/clickhouse.ts'
import { kafkaSettings } from '../../runtime/kafka/settings.ts'
import { duration, integer, list, matching, text } from '../../runtime/parsers.ts'
import {
  optionalSetting,
  orFile,
  type Parser,
  type Setting,
  type SettingValues,
  setting,
} from '../../runtime/settings.ts'
import { networks } from './networks.ts'
import { PLACEHOLDERS, urlTemplate } from './template.ts'

const STATUSES = [...OPEN_STATUSES, ...FINAL_STATUSES]

function required<Value>(about: string, parser: Parser<Value>): Setting<Value> {
  const read = (given: string | undefined): Value => {
    if (given === undefined) throw new Error(`must be set. ${about.replace(/\.$/, '')}`)
    return parser(given)
  }
  return { about, defaultText: undefined, read }
}

const statusMap: Parser<ReadonlyMap<string, string>> = (value) => {
  const pairs = list(text)(value).map((pair): [string, string] => {
    const [, said = '', status = ''] = /^([^=]+?)\s*=\s*(\w+)$/.exec(pair) ?? []
    if (!STATUSES.includes(status.toLowerCase())) {
      throw new Error(`must be value=status pairs with commas between them, each status one of ${STATUSES.join(', ')}`)
    }
    return [said, status.toLowerCase()]
  })
  const map = new Map(pairs)
  if (map.size < pairs.length) throw new Error('must not name a value twice')
  return map
}

const jsonPath: Parser<string[]> = (value) =>
  matching(
    /^[^.[\]$]+(\.[^.[\]]+)*$/,
    'names and array indexes with dots between them, such as data.0.status',
  )(value).split('.')

export const reconcileSettings = {
  RECONCILE_URL: required(
    `Where to ask about a task, such as http://{ip}:8080/tasks/{task_id}. It may use ${PLACEHOLDERS.map((name) => `{${name}}`).join(', ')}.`,
    urlTemplate,
  ),
  RECONCILE_STATUS_PATH: required("Where the status stands in the robot's JSON, such as data.status.", jsonPath),
  RECONCILE_STATUS_MAP: required('What its values mean, as value=status pairs with commas between them.', statusMap),
  RECONCILE_NETWORKS: optionalSetting(
    'The only addresses that may be asked, such as 10.20.0.0/16. Needed when the host has a placeholder.',
    networks,
  ),
  RECONCILE_AUTHORIZATION: orFile(
    optionalSetting('The Authorization header of each request.', matching(/^[\x20-\x7e]+$/, 'one line of ASCII text')),
  ),
  RECONCILE_INTERVAL: setting(
    'How often to look for tasks. The pause before a task is asked again doubles from this.',
    duration,
    '10s',
  ),
  RECONCILE_TIMEOUT: setting('How long a robot may take over its whole answer.', duration, '5s'),
  RECONCILE_CONCURRENCY: setting('Robots asked at once. Each gets one request at a time.', integer(1, 1000), '16'),
  ...kafkaSettings,
  ...clickhouseSettings,
}
export type ReconcileSettings = SettingValues<typeof reconcileSettings>
