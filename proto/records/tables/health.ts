import { column } from '../column.ts'
import { eventTable } from '../table.ts'

export const systemStats = eventTable({
  name: 'system_stats',
  about: "Load of the robot's computer. Byte counts are per period. A figure that the robot left out is 0.",
  columns: {
    cpu_load: column.float32('Fraction of the processors in use, from 0 to 1.'),
    ram_usage: column.float32('Fraction of the memory in use, from 0 to 1.'),
    disk_usage: column.float32('Fraction of the main disk in use, from 0 to 1.'),
    elapsed_seconds: column.float32('Length of the period, in seconds. Divide byte counts by it for rates.'),
    network_interface: column.label('The interface that the totals describe, if the robot named one.'),
    tx_bytes: column.int64('Bytes sent in the period.'),
    rx_bytes: column.int64('Bytes received in the period.'),
    agent_tx_bytes: column.int64('Bytes that the reporting agent sent in the period.'),
    agent_rx_bytes: column.int64('Bytes that the reporting agent received in the period.'),
    mqtt_tx_bytes: column.int64('Bytes sent over MQTT in the period.'),
    mqtt_rx_bytes: column.int64('Bytes received over MQTT in the period.'),
    agent_disk_mib: column.float32("Size of the agent's own files, in MiB."),
    agent_disk_usage: column.float32("Fraction of the disk that the agent's own files take."),
    usage_by_disk: column.map(column.float32('Fraction in use of each further volume.')),
    tx_bytes_by_interface: column.map(column.int64('Bytes sent in the period on each further interface.')),
    rx_bytes_by_interface: column.map(column.int64('Bytes received in the period on each further interface.')),
  },
})

export const batteries = eventTable({
  name: 'batteries',
  about: 'Battery readings. A figure that the robot left out is null.',
  columns: {
    soc: column.float64('State of charge, from 0 (empty) to 1 (full).'),
    charging_state: column.label('`charging`, `discharging`, `not_charging` or `full`. Empty when unknown.'),
    health: column.label('`healthy`, or a fault such as `overheat` or `dead`. Empty when unknown.'),
    voltage: column.nullable(column.float64('Volts.')),
    current: column.nullable(column.float64('Amperes. Whether charging is positive depends on the robot.')),
    temperature: column.nullable(column.float64('Degrees Celsius.')),
  },
})

const level = column.int32('0 is OK, 1 a warning, 2 an error and 3 stale.')
const level_name = column.label('`ok`, `warning`, `error` or `stale`. Empty for any other level.')

export const diagnostics = eventTable({
  name: 'diagnostics',
  about: 'One row per component and report. A component that a report leaves out has not changed.',
  columns: {
    component: column.label('Name of the component.'),
    level,
    level_name,
    message: column.text("The component's summary."),
    details: column.map(column.text('Its readings by name. The values of a repeated name are joined by newlines.')),
  },
})

export const diagnosticsStatus = eventTable({
  name: 'diagnostics_status',
  about: "The worst level among a robot's components, stale ones left out. Null while it has none.",
  columns: { level: column.nullable(level), level_name },
})

export const rosMonitor = eventTable({
  name: 'ros_monitor',
  about: 'One row per watched part of the ROS graph and report.',
  columns: {
    kind: column.label('`master`, `topic`, `param`, `node` or `service`.'),
    name: column.label('Its ROS name. Empty for the master.'),
    is_up: column.nullable(column.boolean('Whether the master or the node answered, if it was asked.')),
    rate_hz: column.nullable(column.float64("A topic's messages per second, if measured.")),
    value: column.text("A parameter's value."),
  },
})

const module = column.label("Name of a module of the robot's agent.")

export const moduleStates = eventTable({
  name: 'module_states',
  about: "State of the modules of a robot's agent. A report may be partial: what it omits is null.",
  columns: {
    module,
    loaded: column.nullable(column.boolean('Whether the module runs.')),
    runlevel: column.nullable(column.int64('How much it reports, from 0 (silent) to 10 (full).')),
    payload: column.text('The whole report with its settings, as JSON text.'),
  },
})

export const moduleOptions = eventTable({
  name: 'module_options',
  about: 'The values that a setting of a module can take.',
  columns: {
    module,
    setting: column.label('Name of the setting.'),
    options: column.array(column.text('The values on offer.')),
  },
})

export const robotRequests = eventTable({
  name: 'robot_requests',
  about: 'What robots asked of the cloud.',
  columns: {
    request: column.label('Such as `resend_modules`.'),
    arguments: column.array(column.text('The fields that followed it.')),
  },
})
