// Servers that ask for logins. Every secret holds the word S3CRET, so that output can be searched for it.
import { pbkdf2Sync } from 'node:crypto'
import { once } from 'node:events'
import { createServer as createHttpsServer } from 'node:https'
import { type AddressInfo, connect, type Server, type Socket } from 'node:net'
import { text } from 'node:stream/consumers'
import { createServer as createTlsServer, type TlsOptions } from 'node:tls'
import type { KafkaOptions } from '../../compose/launcher/kafka.ts'
import type { MosquittoOptions } from '../../compose/launcher/mosquitto.ts'
import { LOOPBACK, randomPort } from '../../compose/launcher/ports.ts'
import type { Certificates } from './certificates.ts'

export const PASSWORD = 'right S3CRET:#é'
export const KAFKA_PASSWORD = 'right-S3CRET'
export const WRONG_PASSWORD = 'wrong-S3CRET'

/** The main listener is open, for the robots. The others let in `fleet` or a client certificate. */
export async function securedMosquitto({ path, write }: Certificates) {
  const salt = Buffer.from('twelve bytes')
  const hash = pbkdf2Sync(PASSWORD, salt, 101, 64, 'sha512').toString('base64')
  const passwords = await write('passwords', `fleet:$7$101$${salt.toString('base64')}$${hash}\n`)
  const login = ['allow_anonymous false', `password_file ${passwords}`]
  const tls = (name: string) => [`certfile ${path(`${name}.crt`)}`, `keyfile ${path(`${name}.key`)}`]
  const websockets = ['protocol websockets', 'socket_domain ipv4']
  const byCertificate = [`cafile ${path('ca.crt')}`, 'require_certificate true', 'use_identity_as_username true']
  const listeners = {
    plain: login,
    tls: [...login, ...tls('server')],
    mutual: [...tls('server'), ...byCertificate],
    misnamed: [...login, ...tls('misnamed')],
    expired: [...login, ...tls('expired')],
    ws: [...login, ...websockets],
    wss: [...login, ...websockets, ...tls('server')],
  }
  const addresses = {} as Record<keyof typeof listeners, string>
  const config: string[] = []
  for (const [name, lines] of Object.entries(listeners)) {
    const port = await randomPort()
    addresses[name as keyof typeof listeners] = `${LOOPBACK}:${port}`
    config.push(`listener ${port} ${LOOPBACK}`, ...lines)
  }
  return { addresses, options: { perListener: true, config } satisfies MosquittoOptions }
}

/** The authorizer is on. Anonymous clients, `fleet` and the client certificate may do anything; `users` nothing. */
export async function securedKafka({ path, read, write }: Certificates, users: string[]): Promise<KafkaOptions> {
  const keystore = async (name: string) =>
    write(`${name}.pem`, (await read(`${name}.key`)) + (await read(`${name}.crt`)))
  const jaas = (module: string, options = '') => `org.apache.kafka.common.security.${module} required ${options};`
  const plain = jaas(
    'plain.PlainLoginModule',
    ['fleet', ...users].map((user) => `user_${user}="${KAFKA_PASSWORD}"`).join(' '),
  )
  return {
    listeners: { TLS: 'SSL', MUTUAL: 'SSL', MISNAMED: 'SSL', LOGIN: 'SASL_SSL', BARE: 'SASL_PLAINTEXT' },
    formatArgs: [256, 512].flatMap((bits) => [
      '--add-scram',
      `SCRAM-SHA-${bits}=[name=fleet,password=${KAFKA_PASSWORD}]`,
    ]),
    properties: {
      'num.network.threads': 1,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:fleet;User:CN=client',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': await keystore('server'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': path('ca.crt'),
      'listener.name.mutual.ssl.client.auth': 'required',
      'listener.name.misnamed.ssl.keystore.location': await keystore('misnamed'),
      'listener.name.login.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.login.plain.sasl.jaas.config': plain,
      'listener.name.login.scram-sha-256.sasl.jaas.config': jaas('scram.ScramLoginModule'),
      'listener.name.login.scram-sha-512.sasl.jaas.config': jaas('scram.ScramLoginModule'),
      'listener.name.login.oauthbearer.sasl.jaas.config': jaas(
        'oauthbearer.OAuthBearerLoginModule',
        'unsecuredLoginStringClaim_sub="broker"',
      ),
      // The client logs in again ten seconds before the end, so every two seconds.
      'listener.name.login.oauthbearer.connections.max.reauth.ms': 12_000,
      'listener.name.bare.sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.bare.plain.sasl.jaas.config': plain,
    },
  }
}

/** How every token starts. */
export const TOKEN_START = Buffer.from('{"alg":"none"}').toString('base64url')

/** An unsigned JWT, which is what Kafka's built-in validator takes. It checks the times. */
export function token(lifetimeSeconds: number) {
  const now = Math.floor(Date.now() / 1000)
  const claims = { sub: 'fleet', iat: now - 1000, exp: now + lifetimeSeconds }
  return `${TOKEN_START}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.`
}

export async function listen(server: Server) {
  const sockets = new Set<Socket>()
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})))
  await once(server.listen(0, LOOPBACK), 'listening')
  const close = () => {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
  return { address: `${LOOPBACK}:${(server.address() as AddressInfo).port}`, close }
}

export function tlsProxy(options: TlsOptions, port: number) {
  return listen(
    createTlsServer(options, (client) => {
      const server = connect(port, LOOPBACK).on('error', () => client.destroy())
      client
        .on('error', () => server.destroy())
        .pipe(server)
        .pipe(client)
    }),
  )
}

/** A stand-in for an identity provider: the client-credentials grant for `fleet`, scope `kafka`. */
export async function tokenService(certificates: Certificates) {
  const state = { away: false }
  const login = `Basic ${btoa(`fleet:${encodeURIComponent(PASSWORD)}`)}`
  const server = createHttpsServer(await certificates.pair('server'), async (request, response) => {
    const asked = await text(request)
    if (state.away) return response.writeHead(503).end('<html>away</html>')
    if (request.headers.authorization !== login || asked !== 'grant_type=client_credentials&scope=kafka') {
      return response.writeHead(401).end(JSON.stringify({ error: 'invalid_client', error_description: WRONG_PASSWORD }))
    }
    response.end(JSON.stringify({ access_token: token(600), expires_in: 600 }))
  })
  return Object.assign(state, await listen(server))
}
