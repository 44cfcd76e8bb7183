import type { MqttClient } from 'mqtt'
import { connectMqtt, firstConnection, type MqttSettings } from '../runtime/mqtt.ts'
import type { Fleet } from './fleet.ts'

/** Hands the robots the commands that anyone publishes to them, until the client is ended. */
export async function listenForCommands(fleet: Fleet, settings: MqttSettings): Promise<MqttClient> {
  const robots = new Map(fleet.robots.flatMap((robot) => robot.commandTopics.map((topic) => [topic, robot])))
  const client = connectMqtt(settings)
  client.on('message', (topic, payload, { retain }) => {
    const robot = robots.get(topic)
    if (robot?.account.online && !retain) robot.obey(topic, payload)
  })
  try {
    await firstConnection(client, settings)
  } catch (error) {
    client.end(true)
    throw error
  }
  // An account that may only publish still gives a fleet, which then hears nothing.
  if (robots.size > 0) await client.subscribeAsync([...robots.keys()], { qos: 1 }).catch(() => undefined)
  return client
}
