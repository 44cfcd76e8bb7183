import { parseJsonObject } from '../../proto/json.ts'
import type { ModuleStateOptionsMessage } from '../../proto/oro/fields.ts'
import { moduleOptions, moduleStates, robotRequests } from '../../proto/records/tables/health.ts'
import { type Decoded, reject, row, rows } from '../decoder.ts'
import { refuseLongList } from './payloads.ts'

export function decodeModuleState(payload: Buffer): Decoded {
  const report = parseJsonObject(payload)
  if (report.kind === 'reject') return report
  const module = report.string('module_name')
  if (!module) return reject('invalid_field', '`module_name` is missing')
  const { loaded } = report.value
  const values = {
    module,
    loaded: typeof loaded === 'boolean' ? loaded : null,
    runlevel: report.int64('runlevel'),
    payload: report.text,
  }
  return rows([row(moduleStates, values, null)])
}

export function decodeModuleOptions({ module_name: module, state_options }: ModuleStateOptionsMessage): Decoded {
  return (
    refuseLongList(state_options.length, module) ??
    rows(
      state_options.map(({ state_name, values }) =>
        row(moduleOptions, { module, setting: state_name, options: values }, null),
      ),
    )
  )
}

export function decodeRobotRequest(text: string): Decoded {
  const [request = '', ...rest] = text.split('|')
  return rows([row(robotRequests, { request, arguments: rest }, null)])
}
