import type * as fields from '../../proto/oro/fields.ts'
import { toInt64, toNumber } from '../../proto/oro/messages.ts'
import type { OwnValues } from '../../proto/records/table.ts'
import { alarms } from '../../proto/records/tables/events.ts'
import { diagnostics, diagnosticsStatus, rosMonitor, systemStats } from '../../proto/records/tables/health.ts'
import { type Decoded, type Row, row, rows } from '../decoder.ts'
import { refuseLongList } from './payloads.ts'

const LEVEL_NAMES = ['ok', 'warning', 'error', 'stale']

export function decodeSystemStats(stats: fields.SystemStatsMessage): Decoded {
  const { optional_disks_data: disks, optional_network_interfaces_data: interfaces } = stats
  const values = {
    cpu_load: stats.cpu_load_percentage,
    ram_usage: stats.ram_usage_percentage,
    disk_usage: stats.hdd_usage_percentage,
    elapsed_seconds: stats.elapsed_seconds,
    network_interface: stats.network_interface,
    tx_bytes: toInt64(stats.total_tx),
    rx_bytes: toInt64(stats.total_rx),
    agent_tx_bytes: toInt64(stats.inorbit_tx),
    agent_rx_bytes: toInt64(stats.inorbit_rx),
    mqtt_tx_bytes: toInt64(stats.mqtt_tx),
    mqtt_rx_bytes: toInt64(stats.mqtt_rx),
    agent_disk_mib: stats.inorbit_hdd_usage_mb,
    agent_disk_usage: stats.inorbit_hdd_usage_percentage,
    usage_by_disk: Object.fromEntries(disks.map((disk) => [disk.volume_id, disk.usage_percentage])),
    tx_bytes_by_interface: Object.fromEntries(interfaces.map(({ interface_id, tx }) => [interface_id, toInt64(tx)])),
    rx_bytes_by_interface: Object.fromEntries(interfaces.map(({ interface_id, rx }) => [interface_id, toInt64(rx)])),
  }
  return rows([row(systemStats, values, toNumber(stats.timestamp))])
}

/** ROS lets a name repeat within a component. */
function detailsOf(pairs: readonly fields.KeyValueMessage[]): Record<string, string> {
  const details = new Map<string, string>()
  for (const { key, value } of pairs) details.set(key, details.has(key) ? `${details.get(key)}\n${value}` : value)
  return Object.fromEntries(details)
}

/** `has_level` is not consulted: agents before 1.19 never set it. */
function componentRow({ name, level, msg, key_values }: fields.RosDiagnosticsField, time: number): Row {
  const level_name = LEVEL_NAMES[level] ?? ''
  return row(diagnostics, { component: name, level, level_name, message: msg, details: detailsOf(key_values) }, time)
}

export function decodeDiagnostics({ ts, fields: components }: fields.RosDiagnosticsMessage): Decoded {
  const time = toNumber(ts)
  return refuseLongList(components.length) ?? rows(components.map((component) => componentRow(component, time)))
}

export function decodeDiagnosticsStatus({ ts, status, has_status }: fields.RosDiagnosticsStatusMessage): Decoded {
  const values = has_status ? { level: status, level_name: LEVEL_NAMES[status] ?? '' } : { level: null, level_name: '' }
  return rows([row(diagnosticsStatus, values, toNumber(ts))])
}

export function decodeAlert({ ts, component_id, status, level, name, message }: fields.AlertMessage): Decoded {
  const rest = JSON.stringify({ component_id, status, level, name, message })
  const payload = `{"ts":${toInt64(ts)},${rest.slice(1)}`
  return rows([row(alarms, { code: name, level, status, component: component_id, message, payload }, toNumber(ts))])
}

export function decodeMonitor(message: fields.RosMonitorMessage): Decoded {
  const { topics_update: topics, params_update: params, nodes_update: nodes, services_update: services } = message
  const time = toNumber(message.ts)
  function part(kind: string, name: string, reading: Partial<OwnValues<typeof rosMonitor>> = {}): Row {
    return row(rosMonitor, { kind, name, is_up: null, rate_hz: null, value: '', ...reading }, time)
  }
  return (
    refuseLongList(1 + topics.length + params.length + nodes.length + services.length) ??
    rows([
      part('master', '', { is_up: message.master_status === 1 }),
      ...topics.map(({ name, has_rate, rate }) => part('topic', name, { rate_hz: has_rate ? rate / 1000 : null })),
      ...params.map(({ name, value }) => part('param', name, { value })),
      ...nodes.map((node) => part('node', node.name, { is_up: node.has_ping_response ? node.pinged : null })),
      ...services.map(({ name }) => part('service', name)),
    ])
  )
}
