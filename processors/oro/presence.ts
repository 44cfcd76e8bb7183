import { deviceEvents } from '../../proto/records/tables/events.ts'
import { type Decoded, reject, row, rows } from '../decoder.ts'

const STATE = /^([01])\|[^|]*(?:\|([^|]*)(?:\|(.*))?)?$/s

/** `<online>|<API key>|<version>|<host name>`. The key is never read, masked or not. */
export function decodeState(text: string): Decoded {
  const match = STATE.exec(text)
  if (!match) return reject('malformed_text', 'a state starts with `0|` or `1|`')
  const [, online, version, hostname = ''] = match
  const isWill = online === '0' && version === undefined
  const offlineReason = isWill ? 'last_will' : 'reported'
  const values = {
    kind: online === '1' ? 'online' : 'offline',
    boot_id: '',
    seq: null,
    reason: online === '1' ? '' : offlineReason,
    health: '',
    sw_version: version ?? '',
    hostname,
    ip: '',
    device_type: '',
    model: '',
    capabilities: '',
    payload: '',
  }
  return rows([row(deviceEvents, values, null, 'receipt', isWill ? 'will' : 'robot')])
}
