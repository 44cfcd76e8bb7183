/** The four examples of Orsus's manual, byte for byte, and three uplinks made from its field table. */
export const orsusExamples = {
  task: '{"task_id":"mission-example-id","task_type":"navigation","status":"running","progress_percent":25,"progress_detail":{"percent":25,"method":"step_count","phase":"waiting","completed_units":1,"current_unit":2,"total_units":4,"confidence":"high","updated_at":1794556800000},"timestamp":1794556800000}',
  telemetry:
    '{"device_id":"SN1234567890","stream":"nav_status","seq":10,"schema_version":"v1","device_ts":1794556800000,"payload":{"status":"navigating","relocalization":"successful","global_relocalization":"idle"}}',
  command:
    '{"msg_type":"command","command_id":"cmd-example-001","command_type":"nav.mission.start","device_id":"SN1234567890","issued_at":"2026-11-13T08:00:00Z","expires_at":"2026-11-13T08:00:30Z","params":{"mode":"single_point","x":3.2,"y":1.5,"theta":0.0,"frame_id":"map"}}',
  result:
    '{"msg_type":"command_result","schema_version":"v1","command_id":"cmd-example-001","status":"succeeded","robot_task_id":"mission-example-id","message":"navigation mission submitted","ts":"2026-11-13T08:00:01Z"}',
  register:
    '{"msg_type":"register","device_id":"SN1234567890","boot_id":"b1","seq":1,"ts":"2026-11-13T08:00:00Z","schema_version":"v1","status":"online","ip":"192.0.2.7","sw_version":"2.1.0","device_type":"amr","model":"M1","capabilities":{"cloud_commands":["nav.mission.start"]}}',
  heartbeat:
    '{"msg_type":"heartbeat","device_id":"SN1234567890","boot_id":"b1","seq":2,"ts":"2026-11-13T08:00:30Z","schema_version":"v1","status":"online","health":"ok"}',
  offline:
    '{"msg_type":"offline","device_id":"SN1234567890","boot_id":"b1","seq":1,"ts":"2026-11-13T08:00:00Z","schema_version":"v1","status":"offline","reason":"connection_lost"}',
}

export const EXAMPLE_ROOT = 'sys/eu/acme/SN1234567890'
export const EXAMPLE_TIME = 1794556800000
