import { column } from '../column.ts'
import { heartbeats } from '../heartbeats.ts'
import { eventTable } from '../table.ts'

export const deviceEvents = eventTable({
  name: 'device_events',
  about: 'Robots registering, beating, coming online and going offline.',
  topic: 'events',
  columns: {
    kind: column.label('`register`, `heartbeat`, `online` or `offline`.'),
    boot_id: column.text('Changes when the robot restarts. Empty where the protocol has none.'),
    seq: column.nullable(column.int64('Counts the messages of one boot.')),
    reason: column.label('Why it went offline.'),
    health: column.text("A heartbeat's health: text, or JSON text."),
    sw_version: column.label("Version of the robot's software."),
    hostname: column.text("The robot's host name."),
    ip: column.text('The address that the robot reported.'),
    device_type: column.label('Kind of robot.'),
    model: column.label('Model of robot.'),
    capabilities: column.text('What the robot can do, as JSON text.'),
    payload: column.text('The whole message, where it is JSON.'),
  },
  bulk: heartbeats,
})

/** `tasks` reads these in bulk, and LZ4 is the quicker to unpack. */
const ID_CODEC = 'LZ4'

export const taskEvents = eventTable({
  name: 'task_events',
  about: 'Each report on a task or mission. A field that the report omits is null.',
  topic: 'events',
  columns: {
    task_id: { ...column.text('Unique within the device.'), codec: ID_CODEC },
    task_type: column.nullable(column.label('Kind of task, such as `navigation`.')),
    status: column.nullable(
      column.label('`pending`, `running`, `stopping`, `completed`, `failed`, `cancelled`, or an unknown word as sent.'),
    ),
    progress_percent: column.nullable(column.float64('From 0 to 100.')),
    command_id: { ...column.nullable(column.text('The command that started the task.')), codec: ID_CODEC },
    error_msg: column.nullable(column.text('Why it failed.')),
    progress_detail: column.nullable(column.text('Phase and steps, as JSON text.')),
    result: column.nullable(column.text('What the task produced, as JSON text.')),
    started_at: column.nullable(column.time('When the task began, if the report says so.')),
    seq: column.nullable(column.int64("The robot's counter, where it has one. It orders reports of the same time.")),
    payload: column.text('The whole report, as JSON text.'),
  },
  indexes: { by_task: 'task_id TYPE bloom_filter(0.001) GRANULARITY 1' },
  computed: { task_hash: 'UInt64 MATERIALIZED cityHash64(device_key, task_id) CODEC(LZ4)' },
})

export const commandEvents = eventTable({
  name: 'command_events',
  about: 'Commands seen on their way to a robot, and each answer to them.',
  topic: 'events',
  columns: {
    command_id: column.text('Unique within the device. Empty on an answer that names no command.'),
    command_type: column.label('Kind of command. Answers may leave it empty.'),
    status: column.label(
      '`sent`, then as the robot says: `received`, `accepted`, `running`, `succeeded`, `failed`, `rejected`, `cancelled` or `timeout`.',
    ),
    robot_task_id: column.text('The task that the command started.'),
    error_code: column.label("The robot's code for a failure."),
    message: column.text("The robot's words on the result."),
    params: column.text("The command's parameters as JSON text, with secrets masked."),
    data: column.text('What the robot returned, as JSON text.'),
    expires_at: column.nullable(column.time('When the robot should start to refuse the command.')),
    payload: column.text('The whole message, where it is text.'),
    reply_keys: column.array(column.text('On a command: what an answer without its id may have in `reply_to`.')),
    reply_to: column.text(
      "On an answer that did not hold its id: it belongs to the device's latest earlier command with this in `reply_keys`.",
    ),
  },
})

export const alarms = eventTable({
  name: 'alarms',
  about: 'Alarms and alerts that robots raised or cleared.',
  topic: 'events',
  columns: {
    code: column.label('What the alarm is about.'),
    level: column.label('Severity, as the robot says it.'),
    status: column.label('Such as `new` or `cleared`.'),
    component: column.label('The part of the robot that raised it.'),
    message: column.text("The robot's description."),
    payload: column.text('The whole alarm, as JSON text.'),
  },
})
