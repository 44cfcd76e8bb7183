import { type Bulk, deviceColumns } from './table.ts'

/** What `devices` takes from a heartbeat. */
export const HEARTBEAT_FACTS = ['health', 'sw_version', 'ip'] as const

/** Numbered heartbeats, summarised per boot. */
export const heartbeats = {
  flag: 'is_beat',
  where: "kind = 'heartbeat' AND seq IS NOT NULL AND boot_id != ''",
  summary: {
    keys: [...Object.keys(deviceColumns), 'boot_id'],
    maxima: {
      first_version: 'version',
      // The highest `seq` as it first arrived, in the latest decoding.
      top: `tuple(ifNull(seq, 0), version, inserted_at, ${HEARTBEAT_FACTS.join(', ')})`,
    },
  },
} satisfies Bulk
