import { pbkdf2Sync, randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { LOOPBACK, randomPort } from './ports.ts'
import { keptSecret, writePrivateFiles } from './server.ts'

const USER = 'fleetstream'
const ACCOUNTS_FILE = 'dynamic-security.json'
/** The plugin's own values. It skips an account with a salt or a hash of another size. */
const HASH = { saltBytes: 12, bytes: 64, iterations: 101 }

/** The plugin's file, with one account that may do everything. */
function firstAccounts(password: string): object {
  const salt = randomBytes(HASH.saltBytes)
  const hash = pbkdf2Sync(password, salt, HASH.iterations, HASH.bytes, 'sha512')
  const login = { password: hash.toString('base64'), salt: salt.toString('base64'), iterations: HASH.iterations }
  const acls = ['publishClientSend', 'publishClientReceive', 'subscribePattern', 'unsubscribePattern'].flatMap(
    (acltype) => ['#', '$SYS/#', '$CONTROL/#'].map((topic) => ({ acltype, topic, allow: true })),
  )
  return { clients: [{ username: USER, ...login, roles: [{ rolename: USER }] }], roles: [{ rolename: USER, acls }] }
}

/** Lines of mosquitto.conf, and what goes before the host in a URL. The accounts of earlier starts are kept. */
export async function configureAccounts(
  dir: string,
  websocketPort: number | undefined,
): Promise<{ config: string[]; login: string; websocketUrl: string }> {
  const password = await keptSecret(dir, 'password')
  if (!existsSync(join(dir, ACCOUNTS_FILE))) {
    await writePrivateFiles(dir, { [ACCOUNTS_FILE]: JSON.stringify(firstAccounts(password)) })
  }
  const port = websocketPort ?? (await randomPort())
  const config = [
    // The bridge has another client id here, and a session that nobody resumes would queue for ever.
    'persistence_file with-accounts.db',
    'plugin mosquitto_dynamic_security.so',
    `plugin_opt_config_file ${ACCOUNTS_FILE}`,
    `listener ${port} ${LOOPBACK}`,
    'protocol websockets',
    'socket_domain ipv4',
  ]
  return { config, login: `${USER}:${password}@`, websocketUrl: `ws://${LOOPBACK}:${port}` }
}
