import { randomUUID } from 'node:crypto'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { finished } from 'node:stream/promises'
import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
  type DataFormat,
} from '@clickhouse/client'
import { Failure, messageOf } from './errors.ts'
import { type Patience, waitOut } from './outage.ts'
import { matching, serverUrl } from './parsers.ts'
import { type SettingValues, setting } from './settings.ts'

export const clickhouseSettings = {
  CLICKHOUSE_URL: setting(
    "ClickHouse's HTTP interface. It may hold user and password.",
    serverUrl('http', 'https'),
    'http://localhost:8123',
  ),
  CLICKHOUSE_DATABASE: setting(
    'The database that holds the tables and views.',
    matching(/^[A-Za-z_]\w{0,99}$/, 'letters, digits and underscores, not starting with a digit'),
    'fleet',
  ),
}
export type ClickHouseAccess = SettingValues<typeof clickhouseSettings>

/** A silent server is given up on after this long, and asked again. */
const REQUEST_TIMEOUT_MS = 60_000
const LOGIN_ERRORS = new Set(['AUTHENTICATION_FAILED', 'REQUIRED_PASSWORD', 'WRONG_PASSWORD', 'UNKNOWN_USER'])

/** ClickHouse's name for the error, such as `TOO_MANY_PARTS`, when the server sent it. */
export function clickhouseErrorType(error: unknown): string | undefined {
  if (error instanceof ClickHouseError) return error.type
  return error instanceof Failure ? clickhouseErrorType(error.cause) : undefined
}

/** For text of our own in DDL, which takes no parameters. Pass anything else as `params`. */
export function sqlString(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`
}

export interface Request {
  /** Values for `{name:Type}` in the SQL. */
  readonly params?: Record<string, unknown>
  readonly settings?: ClickHouseSettings
  /** Which of the server's own errors to wait out. A server that does not answer is always waited for. */
  readonly waitsFor?: (errorType: string) => boolean
}

/** A table that travels with one query, and that only this query sees. */
export interface SentTable {
  readonly name: string
  /** Such as `id Int64, name String`. */
  readonly structure: string
  readonly format: string
  readonly data: readonly Buffer[]
}

/** ClickHouse, with outages waited out. A request may reach the server more than once. */
export class Database {
  readonly name: string
  readonly server: string
  readonly client: ClickHouseClient

  /** Without `enter`, requests run outside the database, which need not exist. */
  constructor({ CLICKHOUSE_URL, CLICKHOUSE_DATABASE }: ClickHouseAccess, { enter = true } = {}) {
    const { origin, pathname } = new URL(CLICKHOUSE_URL.address)
    this.name = CLICKHOUSE_DATABASE
    this.server = `ClickHouse at ${CLICKHOUSE_URL.address}`
    this.client = createClient({
      url: origin,
      pathname,
      username: CLICKHOUSE_URL.username,
      password: CLICKHOUSE_URL.password,
      database: enter ? CLICKHOUSE_DATABASE : undefined,
      application: 'fleetstream',
      request_timeout: REQUEST_TIMEOUT_MS,
      keep_alive: { enabled: true, eagerly_destroy_stale_sockets: true },
      log: { level: ClickHouseLogLevel.OFF },
    })
  }

  async rows<Row>(sql: string, patience: Patience, request: Request = {}): Promise<Row[]> {
    return this.#attempt(sql, patience, request, async (common) => {
      const result = await this.client.query({ ...common, format: 'JSONEachRow' })
      return result.json<Row>()
    })
  }

  /** Like `rows`, for a statement that reads `tables`. It may also be an INSERT of a SELECT. */
  async rowsGiven<Row>(
    tables: readonly SentTable[],
    sql: string,
    patience: Patience,
    request: Request = {},
  ): Promise<Row[]> {
    const boundary = randomUUID()
    const parts = tables.flatMap(({ name, data }) => [
      Buffer.from(`--${boundary}\r\nContent-Disposition: form-data; name="${name}"; filename="${name}"\r\n\r\n`),
      ...data,
      Buffer.from('\r\n'),
    ])
    parts.push(Buffer.from(`--${boundary}--\r\n`))
    const descriptions = tables.flatMap(({ name, structure, format }) => [
      [`${name}_structure`, structure],
      [`${name}_format`, format],
    ])
    // Waiting for the end turns a late error into an error, not into a short answer.
    const settings = {
      ...request.settings,
      ...Object.fromEntries(descriptions),
      default_format: 'JSONEachRow',
      wait_end_of_query: 1,
    }
    const http_headers = { 'Content-Type': `multipart/form-data; boundary=${boundary}` }
    const answer = await this.#attempt(sql, patience, { ...request, settings }, async (common) => {
      const values = Readable.from(parts, { objectMode: false })
      return text((await this.client.exec({ ...common, values, http_headers })).stream)
    })
    return answer.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
  }

  /** The answer's bytes as they come, in any of ClickHouse's formats unless the SQL names its own. */
  async stream(sql: string, patience: Patience, request: Request & { format: string }): Promise<Readable> {
    const settings = { ...request.settings, default_format: request.format as DataFormat }
    return this.#attempt(
      sql,
      patience,
      { ...request, settings },
      async (common) => (await this.client.exec(common)).stream,
    )
  }

  /** Runs a statement. `data` is what an INSERT reads. */
  async execute(sql: string, patience: Patience, request: Request & { data?: readonly Buffer[] } = {}): Promise<void> {
    await this.#attempt(sql, patience, request, async (common) => {
      const body = request.data && { values: Readable.from(request.data, { objectMode: false }) }
      const { stream } = await this.client.exec({ ...common, ...body })
      await finished(stream.resume())
    })
  }

  async close(): Promise<void> {
    await this.client.close()
  }

  async #attempt<Result>(
    query: string,
    patience: Patience,
    { params, settings, waitsFor }: Request,
    send: (common: { query: string }) => Promise<Result>,
  ): Promise<Result> {
    const common = { query, query_params: params, clickhouse_settings: settings, abort_signal: patience.signal }
    const isTransient = (error: unknown): boolean => {
      if (!(error instanceof ClickHouseError)) return !(error instanceof TypeError || error instanceof SyntaxError)
      return !LOGIN_ERRORS.has(error.type ?? '') && (waitsFor?.(error.type ?? '') ?? false)
    }
    try {
      return await waitOut(this.server, patience, isTransient, () => send(common))
    } catch (error) {
      if (!(error instanceof ClickHouseError)) throw error
      const cause = LOGIN_ERRORS.has(error.type ?? '') ? 'wrong user or password' : messageOf(error).trim()
      throw new Failure(`${this.server} refused a request: ${cause} (${error.type})`, { cause: error })
    }
  }
}

export async function withDatabase<Result>(
  access: ClickHouseAccess,
  work: (database: Database) => Promise<Result>,
  options?: { enter: boolean },
): Promise<Result> {
  const database = new Database(access, options)
  try {
    return await work(database)
  } finally {
    await database.close()
  }
}
