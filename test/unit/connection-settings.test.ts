import { Command } from 'commander'
import { afterAll, expect, test } from 'vitest'
import { catalogue } from '../../cli/catalogue.ts'
import { settingsOf } from '../../cli/command.ts'
import { clickhouseSettings } from '../../runtime/clickhouse.ts'
import { UsageError } from '../../runtime/errors.ts'
import { kafkaSettings, usesTls } from '../../runtime/kafka/settings.ts'
import { mqttSettings } from '../../runtime/mqtt.ts'
import { readSettings, type Settings } from '../../runtime/settings.ts'
import { makeCertificates } from '../support/certificates.ts'

const { path, write, remove } = await makeCertificates()
afterAll(remove)

const declared = { ...mqttSettings, ...kafkaSettings, ...clickhouseSettings }
const read = (...sources: Record<string, string>[]) => readSettings(declared, { MQTT_USERNAME: 'fleet' }, ...sources)

test.each([' a b ', ' a b \n', ' a b \r\n', '\ufeff a b \r\n\r\n'])(
  'a file with %j gives the secret',
  async (content) => {
    expect(read({ MQTT_PASSWORD_FILE: await write('secret', content) }).MQTT_PASSWORD).toBe(' a b ')
  },
)

test('the first source that has the setting or its file wins', async () => {
  const file = { MQTT_PASSWORD_FILE: await write('secret', 'filed') }
  expect(read(file, { MQTT_PASSWORD: 'given' }).MQTT_PASSWORD).toBe('filed')
  expect(read({ MQTT_PASSWORD: 'given' }, file).MQTT_PASSWORD).toBe('given')
  expect(read({ MQTT_PASSWORD: '', ...file }).MQTT_PASSWORD).toBe('filed')
})

test('every setting that can hold a secret, of any command, can come from a file', async () => {
  const all: Settings = {}
  for (const name of Object.keys(catalogue)) {
    const command = new Command(name)
    const { define } = await import(`../../cli/commands/${name}.ts`)
    define(command)
    Object.assign(all, settingsOf(command))
  }
  const secret = /(PASSWORD|SECRET|TOKEN|KEYS?|AUTHORIZATION|(MQTT|CLICKHOUSE)_URL)$/
  const secrets = Object.keys(all).filter((name) => secret.test(name))
  expect(secrets.length).toBeGreaterThan(10)
  expect(secrets.filter((name) => !all[name].fromFile)).toEqual([])
})

const sasl = { KAFKA_SASL_MECHANISM: 'PLAIN', KAFKA_USERNAME: 'fleet', KAFKA_PASSWORD: 'S3CRET' }

test('a Kafka password travels in the clear only when that is asked for', () => {
  expect([{}, sasl, { ...sasl, KAFKA_TLS: 'false' }].map((env) => usesTls(read(env)))).toEqual([false, true, false])
})

const client = { KAFKA_CERT_FILE: path('client.crt') }

test.each<[Record<string, string>, string]>([
  [
    { MQTT_PASSWORD: 'S3CRET', MQTT_PASSWORD_FILE: path('ca.key') },
    'MQTT_PASSWORD and MQTT_PASSWORD_FILE are both set',
  ],
  [{ MQTT_PASSWORD_FILE: path('S3CRET') }, 'MQTT_PASSWORD_FILE names a file that cannot be read (ENOENT)'],
  [{ MQTT_PASSWORD_FILE: await write('empty', '\n') }, 'names an empty file'],
  [{ MQTT_URL: 'mqtt://fleet:S3CRET#@broker.invalid' }, 'percent-encoded'],
  [{ CLICKHOUSE_URL: 'http://fleet:12/S3CRET@server.invalid' }, 'percent-encoded'],
  [{ MQTT_CA_FILE: path('ca.crt') }, 'nothing would be encrypted'],
  [{ CLICKHOUSE_CA_FILE: path('ca.crt') }, 'nothing would be encrypted'],
  [{ KAFKA_CA_FILE: path('ca.crt'), KAFKA_TLS: 'no' }, 'nothing would be encrypted'],
  [{ KAFKA_CA: path('ca.crt') }, 'a path belongs in the setting that ends in _FILE'],
  [{ KAFKA_CA_FILE: path('ca.key') }, 'KAFKA_CA_FILE must hold certificates in PEM form'],
  [client, 'KAFKA_CERT and KAFKA_KEY must be set together'],
  [{ ...client, KAFKA_KEY_FILE: path('server.key') }, 'is not the key of the certificate'],
  [{ ...client, KAFKA_KEY_FILE: path('locked.key') }, 'KAFKA_KEY_PASSWORD does not open it'],
  [{ ...client, KAFKA_KEY_FILE: path('locked.key'), KAFKA_KEY_PASSWORD: 'S3CRET' }, 'does not open it'],
  [{ KAFKA_PASSWORD: 'S3CRET' }, 'KAFKA_PASSWORD is set, but KAFKA_SASL_MECHANISM is not'],
  [{ ...sasl, KAFKA_USERNAME: '' }, 'PLAIN takes KAFKA_USERNAME and KAFKA_PASSWORD'],
  [{ ...sasl, KAFKA_SASL_MECHANISM: 'oauthbearer' }, 'OAUTHBEARER takes KAFKA_OAUTH_TOKEN, or'],
  [{ KAFKA_BROKERS: 'one.invalid:9092,two.invalid:90920' }, 'KAFKA_BROKERS must have a port of at most 65535'],
  [{ KAFKA_OAUTH_TOKEN_URL: 'https://login.invalid:84430/token' }, 'must have a port of at most 65535'],
  [{ KAFKA_OAUTH_TOKEN_URL: 'https://id:S3CRET@login.invalid/token' }, 'with no password'],
])('mistake %# is named, and its secret is not', (env, sentence) => {
  expect(() => read(env)).toThrow(UsageError)
  expect(() => read(env)).toThrow(sentence)
  expect(() => read(env)).not.toThrow(/S3CRET|BEGIN/)
})
