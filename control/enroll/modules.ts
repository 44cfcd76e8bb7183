// Which modules an ORO agent is told to run. The defaults are those of ORO's own server.
import { z } from 'zod'
import { list } from '../../runtime/parsers.ts'
import type { Parser } from '../../runtime/settings.ts'

export interface Module {
  readonly module_name: string
  readonly runlevel: number
}

export const DEFAULT_MODULES = [
  ...['RosPose', 'RosLocalization', 'RosMap', 'CustomData', 'CustomCommands'].map((name) => `${name}Agentlet:5`),
  ...['RosOdometry', 'RobotEvents', 'AlertManager', 'RosMonitoring'].map((name) => `${name}Agentlet:1`),
  'RosDiagnosticsAgentlet:0',
].join(', ')

/** The ROS agent reads this source from the ROS topic /inorbit/custom_data/0. */
export const DEFAULT_MODULE_STATES = JSON.stringify({
  CustomDataAgentlet: { custom_data_sources: [{ type: 'key_value', id: '0', name: 'Key Values' }] },
})

function moduleOf(text: string): Module {
  const [, module_name, level = '5'] = /^(\w+)(?:\s*:\s*(10|\d))?$/.exec(text) ?? []
  if (!module_name) throw new Error('must be none, or a list like RosPoseAgentlet:5,GPSAgentlet:1 with levels up to 10')
  return { module_name, runlevel: Number(level) }
}

export const moduleList: Parser<Module[]> = (text) => (/^(none|off|false|no)$/i.test(text) ? [] : list(moduleOf)(text))

export const moduleStates: Parser<Record<string, Record<string, unknown>>> = (text) => {
  try {
    return z.record(z.string(), z.looseObject({})).parse(JSON.parse(text))
  } catch {
    throw new Error('must be a JSON object that holds an object for each module')
  }
}
