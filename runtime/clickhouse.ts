import { randomUUID } from 'node:crypto'
import { Agent } from 'node:https'
import { Readable } from 'node:stream'
import { text as readAll } from 'node:stream/consumers'
import { finished } from 'node:stream/promises'
import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
  type DataFormat,
  type ExecResult,
} from '@clickhouse/client'
import { type Cluster, clusterOf, clusterSettings, settingsFor, statementFor } from './clickhouse-cluster.ts'
import { Failure, messageOf } from './errors.ts'
import { type Patience, waitOut } from './outage.ts'
import { matching, serverUrl, text } from './parsers.ts'
import { type Endpoint, endpointOf, httpGreeting, isTlsMistaken, isWorthProbing } from './probe.ts'
import { optionalSetting, orFile, type SettingValues, serverAccess, setting } from './settings.ts'
import { checkTls, tlsFault, tlsOptions, tlsSettings } from './tls.ts'

/** Where the server is, and how to get in. */
export const clickhouseAccessSettings = serverAccess(
  {
    CLICKHOUSE_URL: orFile(
      setting(
        "ClickHouse's HTTP or HTTPS interface. It may hold user and password.",
        serverUrl('http', 'https'),
        'http://localhost:8123',
      ),
    ),
    CLICKHOUSE_USERNAME: orFile(optionalSetting('In place of the user in CLICKHOUSE_URL.', text)),
    CLICKHOUSE_PASSWORD: orFile(optionalSetting('In place of the password in CLICKHOUSE_URL.', text)),
    ...tlsSettings('CLICKHOUSE'),
    ...clusterSettings,
  },
  (values) => {
    const secure = values.CLICKHOUSE_URL.address.startsWith('https:')
    checkTls('CLICKHOUSE', values, secure ? undefined : 'CLICKHOUSE_URL does not start with https://')
  },
)

export const clickhouseSettings = {
  ...clickhouseAccessSettings,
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
/** A proxy's page. The client does not hand on the status. */
const PROXY_REFUSAL = /401 (Unauthorized|Authorization Required)|403 Forbidden|^(Unauthorized|Forbidden)\b/
/** A proxy answers plain HTTP on its HTTPS port with 400. */
const ANY_STATUS_BUT_400 = /^(?!400)\d/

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

export interface DatabaseOptions {
  /** If false, requests run outside the database, which need not exist. */
  readonly enter?: boolean
  /** How long the server may be silent in a request. */
  readonly timeoutMs?: number
}

/** ClickHouse, with outages waited out. A request may reach the server more than once. */
export class Database {
  readonly name: string
  readonly server: string
  readonly client: ClickHouseClient
  readonly cluster: Cluster | undefined
  readonly #address: string
  readonly #endpoint: Endpoint
  #hasAnswered = false

  constructor(access: ClickHouseAccess, { enter = true, timeoutMs = REQUEST_TIMEOUT_MS }: DatabaseOptions = {}) {
    const { CLICKHOUSE_URL, CLICKHOUSE_DATABASE } = access
    const { origin, pathname, protocol } = new URL(CLICKHOUSE_URL.address)
    const tls = protocol === 'https:' ? tlsOptions('CLICKHOUSE', access) : undefined
    this.#address = CLICKHOUSE_URL.address
    this.#endpoint = endpointOf(origin, tls ? 443 : 80, tls)
    this.name = CLICKHOUSE_DATABASE
    this.cluster = clusterOf(access)
    this.server = `ClickHouse at ${CLICKHOUSE_URL.address}`
    this.client = createClient({
      url: origin,
      pathname,
      username: access.CLICKHOUSE_USERNAME ?? CLICKHOUSE_URL.username,
      password: access.CLICKHOUSE_PASSWORD ?? CLICKHOUSE_URL.password,
      // The client's own `tls` option would log in by the certificate alone, and takes no key password.
      http_agent: tls && new Agent({ ...tls, keepAlive: true }),
      database: enter ? CLICKHOUSE_DATABASE : undefined,
      application: 'fleetstream',
      request_timeout: timeoutMs,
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
      return readAll((await this.client.exec({ ...common, values, http_headers })).stream)
    })
    return answer.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
  }

  /**
   * The answer's bytes as they come, in any of ClickHouse's formats unless the SQL names its own. The statement is
   * sent once, as it may not be safe to repeat.
   */
  async stream(sql: string, signal: AbortSignal, format: string, query_id: string): Promise<ExecResult<Readable>> {
    const settings = { default_format: format as DataFormat }
    return this.#attempt(sql, { signal }, { settings }, (common) =>
      this.client.exec({ ...common, query_id }).catch((error: unknown) => {
        if (error instanceof ClickHouseError) throw error
        throw new Failure(`${this.server} did not answer, and may still run the statement: ${messageOf(error)}`)
      }),
    )
  }

  /** Runs a statement, on every replica if it changes the schema. `data` is what an INSERT reads. */
  async execute(sql: string, patience: Patience, request: Request & { data?: readonly Buffer[] } = {}): Promise<void> {
    await this.#attempt(statementFor(this.cluster, sql), patience, request, async (common) => {
      const body = request.data && { values: Readable.from(request.data, { objectMode: false }) }
      const { stream } = await this.client.exec({ ...common, ...body })
      await finished(stream.resume())
    })
  }

  async close(): Promise<void> {
    await this.client.close()
  }

  /** Completes "ClickHouse ...", for an error on the way to it that trying again will not cure. */
  async #faultOf(error: unknown, signal: AbortSignal): Promise<string | undefined> {
    const message = messageOf(error)
    if (PROXY_REFUSAL.test(message)) return 'is behind a proxy that refused the login'
    if (message.includes('is for clickhouse-client')) return 'has its native protocol on that port: give the HTTP one'
    const fault = tlsFault('CLICKHOUSE', error)
    if (fault || this.#hasAnswered || !isWorthProbing(error)) return fault
    if (!(await isTlsMistaken(this.#endpoint, httpGreeting(this.#address, ANY_STATUS_BUT_400), signal)))
      return undefined
    return this.#endpoint.tls
      ? 'speaks no TLS on that port: CLICKHOUSE_URL must start with http://'
      : 'speaks TLS on that port: CLICKHOUSE_URL must start with https://'
  }

  async #reach<Result>(send: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    try {
      const result = await send()
      this.#hasAnswered = true
      return result
    } catch (error) {
      const fault = error instanceof ClickHouseError ? undefined : await this.#faultOf(error, signal)
      throw fault ? new Failure(`${this.server} ${fault}.`) : error
    }
  }

  async #attempt<Result>(
    query: string,
    patience: Patience,
    { params, settings, waitsFor }: Request,
    send: (common: { query: string }) => Promise<Result>,
  ): Promise<Result> {
    const clickhouse_settings = { ...settingsFor(this.cluster, query), ...settings }
    const common = { query, query_params: params, clickhouse_settings, abort_signal: patience.signal }
    const isTransient = (error: unknown): boolean => {
      if (error instanceof Failure) return false
      if (!(error instanceof ClickHouseError)) return !(error instanceof TypeError || error instanceof SyntaxError)
      return !LOGIN_ERRORS.has(error.type ?? '') && (waitsFor?.(error.type ?? '') ?? false)
    }
    try {
      return await waitOut(this.server, patience, isTransient, () => this.#reach(() => send(common), patience.signal))
    } catch (error) {
      if (!(error instanceof ClickHouseError)) throw error
      const cause = LOGIN_ERRORS.has(error.type ?? '')
        ? 'wrong user or password; check CLICKHOUSE_USERNAME and CLICKHOUSE_PASSWORD'
        : messageOf(error).trim()
      throw new Failure(`${this.server} refused a request: ${cause} (${error.type})`, { cause: error })
    }
  }
}

export async function withDatabase<Result>(
  access: ClickHouseAccess,
  work: (database: Database) => Promise<Result>,
  options?: DatabaseOptions,
): Promise<Result> {
  const database = new Database(access, options)
  try {
    return await work(database)
  } finally {
    await database.close()
  }
}
