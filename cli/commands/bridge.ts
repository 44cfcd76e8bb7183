import { bridgeSettings } from '../../bridge/settings.ts'
import { retireBridge, runBridge } from '../../bridge/stage.ts'
import type { Define } from '../command.ts'
import { protocolSettings, protocolsOf } from '../protocols.ts'
import { serve } from '../serve.ts'

export const define: Define = (command) => {
  command.description(
    'Copy MQTT messages into the raw topic, with secrets masked. A message is acknowledged only once Kafka holds it. ' +
      'To run several bridges, give each its own MQTT_CLIENT_ID and disjoint MQTT_TOPICS.',
  )
  command.option('--retire', 'unsubscribe, store what the broker holds for this client id, end its session, and exit')
  serve(command, { ...bridgeSettings, ...protocolSettings }, async (settings) => {
    const protocols = await protocolsOf(settings)
    const run = command.getOptionValue('retire') ? retireBridge : runBridge
    return [(signal) => run(settings, protocols, signal)]
  })
}
