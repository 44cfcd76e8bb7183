import { parseJsonObject } from '../../proto/json.ts'
import { type ClickHouseAccess, withDatabase } from '../../runtime/clickhouse.ts'
import { messageOf, UsageError } from '../../runtime/errors.ts'
import { log } from '../../runtime/log.ts'

const PATIENCE_MS = 5000

/** Refuses a type that the robot has said it lacks. A database that is away must not keep anyone from stopping a robot. */
export async function refuseUnsupported(access: ClickHouseAccess, deviceKey: string, type: string): Promise<void> {
  if (!deviceKey.startsWith('orsus/')) return
  const sql = 'SELECT capabilities FROM devices WHERE device_key = {deviceKey:String}'
  const patience = { signal: AbortSignal.timeout(PATIENCE_MS), giveUpAfterMs: 0 }
  const [device] = await withDatabase(access, (database) =>
    database.rows<{ capabilities: string }>(sql, patience, { params: { deviceKey } }),
  ).catch((error: unknown) => {
    log.warn({ cause: messageOf(error) }, "the robot's capabilities could not be looked up")
    return []
  })
  const capabilities = parseJsonObject(Buffer.from(device?.capabilities ?? ''))
  const known = capabilities.kind === 'json' ? capabilities.value.cloud_commands : undefined
  if (Array.isArray(known) && !known.includes(type)) {
    throw new UsageError(`${type} was not sent: it is not among the cloud_commands that ${deviceKey} registered with.`)
  }
}
