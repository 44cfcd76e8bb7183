import { UsageError } from '../errors.ts'
import { address, list, matching, oneOf, text, yesOrNo } from '../parsers.ts'
import { optionalSetting, orFile, renewedSecret, type SettingValues, serverAccess, setting } from '../settings.ts'
import { certificates, checkTls, tlsSettings } from '../tls.ts'
import { COMPRESSIONS } from './compression.ts'

const access = {
  KAFKA_BROKERS: setting(
    'Kafka brokers to start from.',
    list(address(/^[\w.-]+:\d{1,5}$/, 'a comma-separated list of host:port')),
    'localhost:9092',
  ),
  KAFKA_TLS: optionalSetting('true or false. Default: true when a certificate or a SASL mechanism is set', yesOrNo),
  ...tlsSettings('KAFKA'),
  KAFKA_SASL_MECHANISM: optionalSetting(
    'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.',
    oneOf('plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer'),
  ),
  KAFKA_USERNAME: orFile(optionalSetting('For PLAIN and SCRAM.', text)),
  KAFKA_PASSWORD: orFile(optionalSetting('For PLAIN and SCRAM.', text)),
  KAFKA_OAUTH_TOKEN: renewedSecret('For OAUTHBEARER: a token. Its file is read again for every login.'),
  KAFKA_OAUTH_TOKEN_URL: optionalSetting(
    'For OAUTHBEARER: the service that gives tokens for client credentials.',
    address(/^https?:\/\/[\w.-]+(:\d{1,5})?(\/[^\s@?#]*)?$/, 'an https:// or http:// URL with no password or query'),
  ),
  KAFKA_OAUTH_CLIENT_ID: orFile(optionalSetting('For the token service.', text)),
  KAFKA_OAUTH_CLIENT_SECRET: orFile(optionalSetting('For the token service.', text)),
  KAFKA_OAUTH_SCOPE: optionalSetting('The scope to ask the token service for.', text),
  KAFKA_OAUTH_CA: orFile(optionalSetting('PEM certificates to trust for the token service.', certificates)),
  KAFKA_OAUTH_EXTENSIONS: optionalSetting(
    'Comma-separated name=value pairs to send with the token.',
    list(matching(/^(?!auth=)[A-Za-z]+=[ -~]+$/, 'a comma-separated list of name=value')),
  ),
}
type Access = SettingValues<typeof access>

export function usesTls({ KAFKA_TLS, KAFKA_CA, KAFKA_CERT, KAFKA_SASL_MECHANISM }: Access): boolean {
  return KAFKA_TLS ?? Boolean(KAFKA_CA ?? KAFKA_CERT ?? KAFKA_SASL_MECHANISM)
}

const PASSWORD_LOGIN = ['KAFKA_USERNAME', 'KAFKA_PASSWORD'] as const
const TOKEN_LOGIN = ['KAFKA_OAUTH_TOKEN'] as const
const CLIENT_LOGIN = ['KAFKA_OAUTH_TOKEN_URL', 'KAFKA_OAUTH_CLIENT_ID', 'KAFKA_OAUTH_CLIENT_SECRET'] as const

function checkSasl(values: Access): void {
  const mechanism = values.KAFKA_SASL_MECHANISM?.toUpperCase()
  const given = [...PASSWORD_LOGIN, ...TOKEN_LOGIN, ...CLIENT_LOGIN].filter((name) => values[name])
  if (!mechanism) {
    if (given.length > 0) throw new UsageError(`${given[0]} is set, but KAFKA_SASL_MECHANISM is not.`)
    return
  }
  const logins = mechanism === 'OAUTHBEARER' ? [TOKEN_LOGIN, CLIENT_LOGIN] : [PASSWORD_LOGIN]
  if (logins.some((names) => String(names) === String(given))) return
  const needs = logins.map((names) => names.join(' and ')).join(', or ')
  throw new UsageError(`${mechanism} takes ${needs}; it was given ${given.join(', ') || 'none of them'}.`)
}

/** Where the cluster is, and how to get in. */
export const kafkaAccessSettings = serverAccess(access, (values) => {
  checkTls('KAFKA', values, usesTls(values) ? undefined : 'KAFKA_TLS is false')
  checkSasl(values)
})

export const kafkaSettings = {
  ...kafkaAccessSettings,
  KAFKA_COMPRESSION: setting(
    `How to compress what is written to Kafka: ${COMPRESSIONS.join(', ')}. All of them are read.`,
    oneOf(...COMPRESSIONS),
    'zstd',
  ),
  TOPIC_PREFIX: setting(
    'Starts the name of every Kafka topic and consumer group.',
    matching(/^[A-Za-z0-9][\w.-]{0,199}$/, 'letters, digits, dots, dashes and underscores'),
    'fleet',
  ),
}
export type KafkaSettings = SettingValues<typeof kafkaSettings>
