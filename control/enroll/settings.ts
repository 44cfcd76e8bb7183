import { UsageError } from '../../runtime/errors.ts'
import { mqttSettings } from '../../runtime/mqtt.ts'
import { integer, list, matching, serverUrl, text, yesOrNo } from '../../runtime/parsers.ts'
import {
  optionalSetting,
  orFile,
  type Parser,
  type Setting,
  type SettingValues,
  setting,
} from '../../runtime/settings.ts'
import { certificates, checkTls } from '../../runtime/tls.ts'
import { DEFAULT_MODULE_STATES, DEFAULT_MODULES, moduleList, moduleStates } from './modules.ts'

const MAKE_ONE = '`openssl rand -hex 24` makes one'
const key = matching(/^\S{12,}$/, `12 or more characters without spaces (${MAKE_ONE})`)

function requiredSecret<Value>(about: string, parser: Parser<Value>): Setting<Value> {
  return orFile({
    about: `${about} Required.`,
    defaultText: undefined,
    read(given) {
      if (given === undefined) throw new Error(`must be set (${MAKE_ONE})`)
      return parser(given)
    },
  })
}

export const secretSetting = {
  ENROLL_SECRET: requiredSecret("What robots' passwords and own keys derive from. Only `enroll` may know it.", key),
}

/** What is said to robots once they are connected. */
export const agentSettings = {
  ENROLL_MODULES: setting(
    'The modules that an ORO agent is told to load, as NAME:LEVEL, or none.',
    moduleList,
    DEFAULT_MODULES,
  ),
  ENROLL_MODULE_STATES: orFile(
    setting(
      "A JSON object of modules' settings, by module name, sent before those.",
      moduleStates,
      DEFAULT_MODULE_STATES,
    ),
  ),
  ENROLL_REQUEST_MAPS: setting('Whether to ask for maps that were announced without pixels.', yesOrNo, 'true'),
}

export const enrollPortSetting = {
  ENROLL_PORT: setting('The port that robots ask for credentials. 0 picks a free one.', integer(0, 65535), '8421'),
}

const declared = {
  ...secretSetting,
  ENROLL_API_KEY: requiredSecret(
    'The key that enrols any robot; several, comma-separated, during a change.',
    list(key),
  ),
  ENROLL_VIEWER_KEY: orFile(optionalSetting('The key that gets read-only credentials for browsers.', key)),
  ...enrollPortSetting,
  ENROLL_HOST: setting('The address that ENROLL_PORT listens on.', text, '127.0.0.1'),
  ENROLL_BROKER_URL: optionalSetting(
    'The broker as robots reach it. Default: MQTT_URL',
    serverUrl('mqtt', 'mqtts', 'ws', 'wss'),
  ),
  ENROLL_WEBSOCKET_URL: optionalSetting("The broker's WebSocket port as browsers reach it.", serverUrl('ws', 'wss')),
  ENROLL_RATE_LIMIT: setting('Requests a minute from one address.', integer(1, 1e9), '12000'),
  ENROLL_TLS_CERT: orFile(optionalSetting('A PEM certificate chain, to serve HTTPS.', certificates)),
  ENROLL_TLS_KEY: orFile(optionalSetting("That certificate's PEM key.", text)),
  ENROLL_TLS_KEY_PASSWORD: orFile(optionalSetting("That key's password, if it has one.", text)),
  ...agentSettings,
  ...mqttSettings,
}
export type EnrollSettings = SettingValues<typeof declared>

function check(values: EnrollSettings): void {
  const { ENROLL_SECRET, ENROLL_API_KEY, ENROLL_VIEWER_KEY, ENROLL_WEBSOCKET_URL } = values
  if (
    ENROLL_VIEWER_KEY === ENROLL_SECRET ||
    ENROLL_API_KEY.some((one) => [ENROLL_SECRET, ENROLL_VIEWER_KEY].includes(one))
  ) {
    throw new UsageError('ENROLL_SECRET, ENROLL_API_KEY and ENROLL_VIEWER_KEY must all differ.')
  }
  if (ENROLL_VIEWER_KEY && !ENROLL_WEBSOCKET_URL) {
    throw new UsageError('ENROLL_VIEWER_KEY needs ENROLL_WEBSOCKET_URL, where browsers are to connect.')
  }
  checkTls('ENROLL_TLS', { ...values, ENROLL_TLS_CA: undefined, ENROLL_TLS_TLS_VERIFY: 'full' })
}

export const enrollSettings: typeof declared = { ...declared, ENROLL_SECRET: { ...declared.ENROLL_SECRET, check } }
