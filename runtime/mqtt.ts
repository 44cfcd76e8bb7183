import { connect, type IClientOptions, type MqttClient } from 'mqtt'
import { Failure, messageOf, UsageError } from './errors.ts'
import { mqttFault, wrongScheme } from './mqtt-refusal.ts'
import { oneOf, serverUrl, text } from './parsers.ts'
import { type Endpoint, endpointOf, isWorthProbing } from './probe.ts'
import { optionalSetting, orFile, type SettingValues, serverAccess, setting } from './settings.ts'
import { checkTls, type TlsOptions, tlsOptions, tlsSettings } from './tls.ts'

const USUAL_PORTS: Record<string, number> = { 'mqtt:': 1883, 'mqtts:': 8883, 'ws:': 80, 'wss:': 443 }
const SECURE = /^(mqtts|wss):/

/** Where the broker is, and how to get in. */
export const mqttAccessSettings = serverAccess(
  {
    MQTT_URL: orFile(
      setting(
        'The MQTT broker: mqtt://, mqtts://, ws:// or wss://. It may hold user and password.',
        serverUrl('mqtt', 'mqtts', 'ws', 'wss'),
        'mqtt://localhost:1883',
      ),
    ),
    MQTT_USERNAME: orFile(optionalSetting('In place of the user in MQTT_URL.', text)),
    MQTT_PASSWORD: orFile(optionalSetting('In place of the password in MQTT_URL.', text)),
    ...tlsSettings('MQTT'),
  },
  (values) => {
    const { address, username, password } = values.MQTT_URL
    checkTls('MQTT', values, SECURE.test(address) ? undefined : 'MQTT_URL starts with neither mqtts:// nor wss://')
    if ((values.MQTT_PASSWORD ?? password) && !(values.MQTT_USERNAME ?? username)) {
      throw new UsageError('An MQTT password needs a user: set MQTT_USERNAME.')
    }
  },
)

export const mqttSettings = {
  ...mqttAccessSettings,
  MQTT_VERSION: setting('The MQTT version to speak.', oneOf('5', '3.1.1'), '5'),
}
export type MqttSettings = SettingValues<typeof mqttSettings>

export function mqttServerName(settings: MqttSettings): string {
  return `the MQTT broker at ${settings.MQTT_URL.address}`
}

export function brokerAddress(address: string, tls?: TlsOptions): Endpoint {
  return endpointOf(address, USUAL_PORTS[new URL(address).protocol] ?? 0, tls)
}

function brokerEndpoint(settings: MqttSettings): Endpoint {
  const { address } = settings.MQTT_URL
  return brokerAddress(address, SECURE.test(address) ? tlsOptions('MQTT', settings) : undefined)
}

/** For each client, what its last failed attempt to connect comes to. */
const verdicts = new WeakMap<MqttClient, Promise<unknown>>()

function reportRefusals(client: MqttClient, settings: MqttSettings): void {
  const ended = new AbortController()
  let cause: unknown
  let mayProbe = true
  const refuse = (fault: string | undefined): void => {
    if (fault) client.emit('error', new Failure(`${mqttServerName(settings)} ${fault}.`))
  }
  const examine = async (): Promise<unknown> => {
    // MQTT.js keeps WebSocket errors to itself.
    const error = cause ?? client.stream.errored ?? new Error('it closed the connection')
    cause = undefined
    const fault = mqttFault(error)
    if (fault || !mayProbe || !isWorthProbing(error)) {
      refuse(fault)
      return error
    }
    mayProbe = false
    refuse(await wrongScheme(settings.MQTT_URL.address, brokerEndpoint(settings), ended.signal))
    mayProbe = !ended.signal.aborted
    return error
  }
  client.on('error', (error) => {
    if (!(error instanceof Failure)) cause ??= error
  })
  client.on('close', () => client.disconnecting || verdicts.set(client, examine()))
  // Once it has worked, the scheme is right.
  client.on('connect', () => {
    cause = undefined
    mayProbe = false
    ended.abort()
  })
  client.on('end', () => ended.abort())
}

/**
 * Starts to connect. Handlers that are added in the same tick miss nothing. When connecting again is of no use, the
 * client emits an `error` that is a `Failure`. Any other error is part of an outage.
 */
export function connectMqtt(settings: MqttSettings, options: IClientOptions = {}): MqttClient {
  const { MQTT_URL, MQTT_USERNAME, MQTT_PASSWORD, MQTT_VERSION } = settings
  const { tls } = brokerEndpoint(settings)
  const client = connect(MQTT_URL.address, {
    username: MQTT_USERNAME ?? MQTT_URL.username,
    password: MQTT_PASSWORD ?? MQTT_URL.password,
    protocolVersion: MQTT_VERSION === '5' ? 5 : 4,
    ...(tls as IClientOptions),
    wsOptions: { ...tls } as IClientOptions['wsOptions'],
    ...options,
  })
  reportRefusals(client, settings)
  return client
}

/** For a command that someone is watching: fails when the first attempt of `connectMqtt` does. */
export function firstConnection(client: MqttClient, settings: MqttSettings): Promise<void> {
  return new Promise((resolve, reject) => {
    client.once('connect', () => resolve())
    client.on('error', (error) => error instanceof Failure && reject(error))
    client.once('close', async () => {
      const cause = (await verdicts.get(client)) ?? 'it was stopped'
      reject(new Failure(`Cannot connect to ${mqttServerName(settings)}: ${messageOf(cause)}.`))
    })
  })
}
