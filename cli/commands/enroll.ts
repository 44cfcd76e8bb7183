import type { Command } from 'commander'
import { derive } from '../../control/enroll/keys.ts'
import { checkRobotId } from '../../control/enroll/robot-id.ts'
import { runEnroll, withRobots } from '../../control/enroll/service.ts'
import { enrollSettings, secretSetting } from '../../control/enroll/settings.ts'
import { messageOf, UsageError } from '../../runtime/errors.ts'
import { mqttSettings } from '../../runtime/mqtt.ts'
import { type Define, useSettings } from '../command.ts'
import { serve } from '../serve.ts'

/** Takes a device key too, as `send` and the views name a robot so. */
function robotIdOf(text: string): string {
  try {
    return checkRobotId(text.replace(/^oro\/\/\//, ''))
  } catch (error) {
    throw new UsageError(messageOf(error))
  }
}

function forOneRobot(enroll: Command, name: string, description: string): Command {
  return enroll.command(name).description(description).argument('<robot-id>', 'as in r/ROBOT-ID/', robotIdOf)
}

export const define: Define = (enroll) => {
  enroll.description(
    'Stand in for an ORO server: give each robot credentials of its own at POST /mqtt_config, and wake its modules. ' +
      'The broker must be Mosquitto with its dynamic-security plugin.',
  )
  serve(enroll, enrollSettings, (settings) => [(signal) => runEnroll(settings, signal)])

  const revoke = forOneRobot(enroll, 'revoke', "End a robot's connection, and refuse it from now on")
  const revokeSettings = useSettings(revoke, mqttSettings)
  revoke.action((robotId: string) =>
    withRobots(revokeSettings(), async (robots) => {
      const hadEnrolled = await robots.revoke(robotId)
      console.log(`Revoked ${robotId}${hadEnrolled ? '' : ', which had never enrolled'}.`)
    }),
  )

  const restore = forOneRobot(enroll, 'restore', 'Let a revoked robot in again, with the credentials that it had')
  const restoreSettings = useSettings(restore, mqttSettings)
  restore.action(async (robotId: string) => {
    await withRobots(restoreSettings(), (robots) => robots.restore(robotId))
    console.log(`Restored ${robotId}.`)
  })

  const key = forOneRobot(enroll, 'key', 'Print a key that enrols this robot and no other')
  const keySettings = useSettings(key, secretSetting)
  key.action((robotId: string) => console.log(derive(keySettings().ENROLL_SECRET, 'key', robotId)))
}
