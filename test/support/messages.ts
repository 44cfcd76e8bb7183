/** An Orsus `map_odom` record, which is one row of `telemetry` and one of `poses`. */
export function mapOdom(device: string, seq: number, device_ts: number, { tenant = 'acme', x = seq } = {}) {
  const payload = { x, y: 2.5, theta: 0.25, frame_id: 'map' }
  return {
    topic: `sys/eu/${tenant}/${device}/telemetry/map_odom`,
    payload: { device_id: device, stream: 'map_odom', seq, schema_version: 'v1', device_ts, payload },
  }
}
