import { ACTIVITY, storageName } from '../sinks/schema/storage.ts'
import type { Context } from './context.ts'
import type { Marks } from './marks.ts'
import { RAW_RECORD } from './storage.ts'

const GROUP = 'origin, device_key, channel'

/**
 * The table of last arrivals only ever rises, so it would go on showing removed rows: a device that no longer exists,
 * or a live row that hides a retained one. This takes back the entries that only stale rows bear out. It runs before
 * they are deleted, because a replay that is run again after a kill knows only the stale rows that are left.
 */
export async function lowerActivity({ database, patience }: Context, marks: Marks): Promise<void> {
  for (const record of new Set((await marks.slices('stale')).map(({ table }) => table.name))) {
    const stale = `${marks.of('stale')} AND record = '${record}'`
    const lowered = `${marks.of('activity')} AND record = '${record}'`
    const last = `${marks.of('last')} AND record = '${record}'`
    const remaining = (
      groups: string,
      when = 'true',
    ): string => `SELECT ${GROUP}, -min(version) AS latest FROM ${storageName(record)}
      WHERE ${when} AND device_key IN (SELECT device_key ${groups}) AND (${GROUP}) IN (SELECT ${GROUP} ${groups})
        AND (event_id, ${RAW_RECORD}) NOT IN (SELECT event_id, ${RAW_RECORD} ${stale})
      GROUP BY ${GROUP}`

    // Most channels have a later row close by, and then their whole history need not be read.
    const soon = `received_at BETWEEN (SELECT min(received_at) FROM (SELECT max(received_at) AS received_at ${stale} GROUP BY ${GROUP}))
      AND (SELECT max(received_at) + toIntervalHour(1) ${stale})`
    await marks.add(
      `SELECT 'last', '${record}', ${GROUP}, top FROM (SELECT ${GROUP}, min(version) AS top ${stale} GROUP BY ${GROUP}) AS tops
       LEFT JOIN (${remaining(stale, soon)}) AS rest USING (${GROUP}) WHERE ifNull(latest, 0) < -top`,
      [],
      `${GROUP}, version`,
    )
    if ((await database.rows(`SELECT 1 ${last} LIMIT 1`, patience)).length === 0) continue

    // An entry above the remaining rows that is no stale row's is a repeat's, and stays.
    await marks.add(
      `SELECT 'activity', '${record}', ${GROUP}, -arrival
       FROM (SELECT ${GROUP}, arrival FROM ${ACTIVITY} WHERE record = '${record}' AND (${GROUP}) IN (SELECT ${GROUP} ${last})) AS entries
       LEFT JOIN (${remaining(last)}) AS rest USING (${GROUP})
       WHERE arrival > ifNull(latest, 0) AND (ifNull(latest, 0) = 0 OR -arrival IN (SELECT version ${stale}))`,
      [],
      `${GROUP}, version`,
    )
    if ((await database.rows(`SELECT 1 ${lowered} LIMIT 1`, patience)).length === 0) continue
    // Before, so that readers see no gap; after, because a merge may have dropped the lower entry.
    const restore = `INSERT INTO ${ACTIVITY} (record, ${GROUP}, arrival) SELECT '${record}', * FROM (${remaining(lowered)})`
    await database.execute(restore, patience)
    await marks.deleteMarked(
      ACTIVITY,
      `record = '${record}' AND (${GROUP}, arrival) IN (SELECT ${GROUP}, -version ${lowered})`,
    )
    await database.execute(restore, patience)
  }
}
