# VDA 5050. Topics are interface/version/manufacturer/serial number/subtopic, and the manufacturer becomes the tenant.
# `uagv` and `vda5050` are the interface names in the specification's examples: put your own in their place.
mappings:
  # Versions 2.0 and 2.1
  - protocol: vda5050
    topic: "uagv/v2/{tenant}/{device}/state"
    time: timestamp
    seq: headerId
    identity: [headerId]
    pose: &pose2
      x: agvPosition.x
      y: agvPosition.y
      yaw: agvPosition.theta
      frame_id: agvPosition.mapId
      valid: agvPosition.positionInitialized
    battery:
      soc: batteryState.batteryCharge
      unit: percent
      charging: batteryState.charging
      voltage: batteryState.batteryVoltage

  - protocol: vda5050
    topic: "uagv/v2/{tenant}/{device}/visualization"
    time: timestamp
    seq: headerId
    identity: [headerId]
    pose: *pose2

  # Version 3.0
  - protocol: vda5050
    topic: "vda5050/v3/{tenant}/{device}/state"
    time: timestamp
    seq: headerId
    identity: [headerId]
    pose: &pose3
      x: mobileRobotPosition.x
      y: mobileRobotPosition.y
      yaw: mobileRobotPosition.theta
      frame_id: mobileRobotPosition.mapId
      valid: mobileRobotPosition.localized
    battery:
      soc: powerSupply.stateOfCharge
      unit: percent
      charging: powerSupply.charging
      voltage: powerSupply.batteryVoltage

  - protocol: vda5050
    topic: "vda5050/v3/{tenant}/{device}/visualization"
    time: timestamp
    seq: headerId
    identity: [headerId]
    pose: *pose3
