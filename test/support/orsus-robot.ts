/** Writes the messages of one Orsus robot. */
export function orsusRobot(device: string, tenant = 'acme') {
  const root = `sys/eu/${tenant}/${device}`
  const uplink = (payload: object) => ({ topic: `${root}/uplink`, payload })
  const presence =
    (msg_type: string) =>
    (boot_id: string, seq = 1, more: object = {}) =>
      uplink({ msg_type, device_id: device, boot_id, seq, ts: '2026-01-01T08:00:00Z', ...more })
  return {
    id: device,
    key: `orsus/eu/${tenant}/${device}`,
    register: presence('register'),
    heartbeat: presence('heartbeat'),
    will: presence('offline'),
    task: (task_id: string, status: string | undefined, timestamp: number | undefined, more: object = {}) => ({
      topic: `${root}/task/uplink`,
      payload: { task_id, status, timestamp, ...more },
    }),
    command: (command_id: string, command_type = 'nav.mission.start') => ({
      topic: `${root}/downlink`,
      payload: { msg_type: 'command', command_id, command_type, params: {} },
    }),
    result: (command_id: string, status: string, more: object = {}) =>
      uplink({ msg_type: 'command_result', command_id, status, ...more }),
  }
}
