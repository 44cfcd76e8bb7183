import { join } from 'node:path'
import type { MosquittoAddress } from '../../compose/launcher/mosquitto.ts'
import { keptSecret } from '../../compose/launcher/server.ts'
import { runEnroll } from '../../control/enroll/service.ts'
import { agentSettings, enrollPortSetting, enrollSettings } from '../../control/enroll/settings.ts'
import type { MqttSettings } from '../../runtime/mqtt.ts'
import { readSettings, type SettingValues } from '../../runtime/settings.ts'
import { aborted, runTogether, type Service } from '../../runtime/shutdown.ts'

export const devEnrollSettings = { ...enrollPortSetting, ...agentSettings }

type EnrollEnv = Record<string, string> & { MQTT_CLIENT_ID: string }

/** The settings that `dev --enroll` makes up, the same at every start. */
export async function enrollEnv(
  dataDir: string,
  { MQTT_CLIENT_ID, TOPIC_PREFIX }: { MQTT_CLIENT_ID: string | undefined; TOPIC_PREFIX: string },
  { websocketUrl = '' }: MosquittoAddress,
): Promise<EnrollEnv> {
  const kept = (name: string): Promise<string> => keptSecret(join(dataDir, 'enroll'), name)
  return {
    ENROLL_API_KEY: await kept('api-key'),
    ENROLL_VIEWER_KEY: await kept('viewer-key'),
    ENROLL_SECRET: await kept('secret'),
    ENROLL_WEBSOCKET_URL: websocketUrl,
    // A robot that could guess it could take over the bridge's session, with its queue.
    MQTT_CLIENT_ID: MQTT_CLIENT_ID ?? `${TOPIC_PREFIX}-bridge-${(await kept('client-id')).slice(0, 16)}`,
  }
}

/** Runs `enroll`, and beside it `inner` from when it listens. */
export function besideEnroll(
  settings: MqttSettings & SettingValues<typeof devEnrollSettings>,
  env: EnrollEnv,
  inner: (signal: AbortSignal, url: string) => Promise<void>,
): Service {
  return (signal) => {
    const { promise: ready, resolve: onReady } = Promise.withResolvers<string>()
    const runInner: Service = async (stop) => {
      const url = await Promise.race([ready, aborted(stop)])
      if (url) await inner(stop, url)
    }
    const all = { ...readSettings(enrollSettings, env), ...settings }
    return runTogether([(stop) => runEnroll(all, stop, onReady), runInner], signal)
  }
}
