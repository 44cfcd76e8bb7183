# A fleet that speaks its own protobuf. Its Orsus robots have `uplink_topic` set to site/<serial number>/up.
aliases:
  - { topic: "site/{device}/up", as: "sys/eu/acme/{device}/uplink" }

mappings:
  - protocol: agv
    topic: "agv/{tenant}/{device}/state"
    stream: state
    proto: { file: agv.proto, type: agv.State }
    time: header.stamp
    identity: [header.id]
    secrets: [auth.token]
    pose: { x: position.x, y: position.y, yaw: position.theta, frame_id: position.map }
    battery: { soc: battery.percent, unit: percent, charging: battery.charging }
