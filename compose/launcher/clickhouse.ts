import { fileURLToPath } from 'node:url'
import { pythonWith } from './packages.ts'
import { LOOPBACK, randomPort } from './ports.ts'
import { requirePython } from './prerequisites.ts'
import { keptSecret, Server, writePrivateFiles } from './server.ts'
import { versions } from './shared-files.ts'

const USER = 'fleetstream'

export interface ClickHouseOptions {
  httpPort?: number
  nativePort?: number
  /** More elements for `<clickhouse>` in config.xml. */
  config?: string
  /** More elements for `<users>` and `<profiles>` in users.xml. */
  users?: string
  profiles?: string
}

export type ClickHouse = Server & ClickHouseAddress

export interface ClickHouseAddress {
  /** The HTTP interface, with user and password. */
  url: string
  user: string
  password: string
  httpPort: number
  nativePort: number
}

/** Writes config.xml, users.xml and a generated password, for a ClickHouse that runs in `dir`. */
export async function configureClickHouse(dir: string, options: ClickHouseOptions): Promise<ClickHouseAddress> {
  const httpPort = options.httpPort ?? (await randomPort())
  const nativePort = options.nativePort ?? (await randomPort())
  const password = await keptSecret(dir, 'password')
  await writePrivateFiles(dir, {
    'config.xml': `<clickhouse>
  <listen_host>${LOOPBACK}</listen_host>
  <http_port>${httpPort}</http_port>
  <tcp_port>${nativePort}</tcp_port>
  <users_config>users.xml</users_config>
  <default_session_user>${USER}</default_session_user>
  <!-- Left out, this defaults to headers that let any web page read the answers. -->
  <http_options_response/>
  ${options.config ?? ''}
</clickhouse>
`,
    'users.xml': usersXml(password, options),
  })
  const url = `http://${USER}:${encodeURIComponent(password)}@${LOOPBACK}:${httpPort}`
  return { url, user: USER, password, httpPort, nativePort }
}

/** Fetches and configures ClickHouse, with its data and its generated password in `dir`. */
export async function prepareClickHouse(dir: string, options: ClickHouseOptions = {}): Promise<ClickHouse> {
  const python = await pythonWith(
    await requirePython('ClickHouse'),
    'ClickHouse',
    'chdb-core',
    versions.CHDB_VERSION,
    '--no-deps',
    '--only-binary=:all:',
  )
  const address = await configureClickHouse(dir, options)
  const server = new Server({
    name: 'ClickHouse',
    program: { ...python, args: [fileURLToPath(new URL('clickhouse.py', import.meta.url))] },
    dir,
    ports: [address.httpPort, address.nativePort],
  })
  return Object.assign(server, address)
}

// The embedded build logs itself in as `default`, from loopback and with no password, and cannot be told otherwise.
// So that user may have one session, which the server takes before it opens a port, and may touch no data.
function usersXml(password: string, { profiles = '', users = '' }: ClickHouseOptions): string {
  return `<clickhouse>
  <profiles>
    <default/>
    <embedded><max_sessions_for_user>1</max_sessions_for_user></embedded>
    ${profiles}
  </profiles>
  <users>
    <default>
      <password/>
      <networks><ip>${LOOPBACK}</ip></networks>
      <profile>embedded</profile>
      <grants>
        <query>GRANT SYSTEM LISTEN ON *.*</query>
        <query>GRANT SELECT ON system.numbers</query>
      </grants>
    </default>
    <${USER}>
      <password><![CDATA[${password}]]></password>
      <networks><ip>${LOOPBACK}</ip></networks>
      <profile>default</profile>
    </${USER}>
    ${users}
  </users>
</clickhouse>
`
}
