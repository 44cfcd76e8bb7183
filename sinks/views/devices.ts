import { column } from '../../proto/records/column.ts'
import { deviceColumns } from '../../proto/records/table.ts'
import { deviceEvents } from '../../proto/records/tables/events.ts'
import { deadLetters, otherMessages } from '../../proto/records/tables/undecoded.ts'
import { ACTIVITY } from '../schema/storage.ts'
import { FACTS, PRESENCE } from './devices-presence.ts'
import { DEVICE, KEY_PARTS, selectList, timeOfArrival } from './state-sql.ts'
import type { ViewDefinition } from './view.ts'

const { sw_version, hostname, ip, device_type, model, capabilities, health } = deviceEvents.columns

const columns = {
  ...deviceColumns,
  online: column.nullable(column.boolean('Null for a device that has never said whether it is online.')),
  boot_id: column.text('The boot that was first seen last. Empty where the protocol has none.'),
  last_seen: column.nullable(
    column.time('When its latest live message arrived, repeats too. Wills and retained replays do not count.'),
  ),
  ...{ sw_version, hostname, ip, device_type, model, capabilities, health },
}

/** Who sent a dead letter or a message on an unknown topic is not known, so neither overrules a will. */
export const ACTIVE = `
SELECT device_key, ${KEY_PARTS.join(', ')}, maxIf(arrival, origin = 'robot') AS last_live,
  maxIf(arrival, origin = 'robot' AND record != '${otherMessages.name}') AS last_data
FROM ${ACTIVITY} WHERE origin != 'cloud' AND record != '${deadLetters.name}' AND device_key != ''
GROUP BY device_key`

/** The will of an ORO robot's old socket can come after its new socket is at work. */
const ONLINE = `multiIf(
    boot_seen > 0, last_beat > last_offline,
    protocol = 'oro' AND last_data > last_offline AND (last_offline = 0 OR last_offline > last_farewell), true,
    greatest(last_offline, last_live_up, last_replayed_up) = 0, NULL,
    last_live_up > last_offline OR (last_replayed_up > last_offline AND last_replayed_down <= last_live_up))`

export const devices: ViewDefinition = {
  name: 'devices',
  about: 'One row a device: whether it is online, and the latest that it said of itself.',
  columns,
  select: `SELECT ${selectList(columns, {
    online: `CAST(${ONLINE}, 'Nullable(Bool)')`,
    boot_id: 'current_boot',
    last_seen: `if(last_live > 0, ${timeOfArrival('last_live')}, NULL)`,
    ...Object.fromEntries(FACTS.map((name) => [name, `known_${name}`])),
  })}
FROM (${ACTIVE}) AS active LEFT JOIN (${PRESENCE}) AS presence USING (${DEVICE})
SETTINGS join_use_nulls = 0`,
}
