import type { Robot, RobotContext } from '../robot.ts'
import { IsoRobot } from './iso21423.ts'
import { OroRobot } from './oro.ts'
import { OrsusRobot } from './orsus.ts'

export const ROBOT_TYPES = {
  oro: OroRobot,
  orsus: OrsusRobot,
  iso21423: IsoRobot,
} satisfies Record<string, new (context: RobotContext) => Robot>

export type SimulatedProtocol = keyof typeof ROBOT_TYPES
export const SIMULATED_PROTOCOLS = Object.keys(ROBOT_TYPES) as SimulatedProtocol[]
