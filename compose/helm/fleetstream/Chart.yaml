apiVersion: v2
name: fleetstream
description: Robot fleet data from MQTT to ClickHouse through Kafka. Bring your own three servers.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
