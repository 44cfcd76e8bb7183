// What `import ... from 'fleetstream/control'` gives.
import { readSettings } from '../runtime/settings.ts'
import type { SendResult, WaitOptions } from './send/exchange.ts'
import type { CommandOptions } from './send/outgoing.ts'
import type { CommandParams } from './send/prepare.ts'
import { send, sendSettings } from './send/send.ts'

export { Failure, UsageError } from '../runtime/errors.ts'
export type { Outcome, Update } from './send/outgoing.ts'
export type { CommandParams, SendResult }

export interface SendOptions extends CommandOptions, WaitOptions {
  /** Settings by their names, such as `MQTT_URL`. Those left out come from the environment. */
  readonly settings?: Readonly<Record<string, string | undefined>>
}

/**
 * Sends one command to a robot, once, and follows its answers. It throws a `UsageError` for a wrong command and a
 * `Failure` for one that the broker did not take; in both cases nothing has reached the robot.
 */
export async function sendCommand<Type extends keyof CommandParams>(
  deviceKey: string,
  type: Type,
  params: CommandParams[Type],
  options: SendOptions = {},
): Promise<SendResult> {
  const settings = readSettings(sendSettings, options.settings ?? {}, process.env)
  return send(settings, { deviceKey, type, paramsText: JSON.stringify(params) }, options)
}
