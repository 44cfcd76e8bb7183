image:
  # Build compose/Dockerfile and push it to a registry of yours.
  repository: fleetstream
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Any setting of docs/settings.md, for every pod. These values are not secret: they show in the pods' definitions.
# migrate, bridge, process and sink each take `settings` too, which override these.
settings:
  MQTT_URL: mqtt://mosquitto:1883
  KAFKA_BROKERS: kafka:9092
  CLICKHOUSE_URL: http://clickhouse:8123
  TOPIC_PREFIX: fleet

# An existing Secret. Each of its keys becomes a file in /secrets, for settings such as
# CLICKHOUSE_PASSWORD_FILE: /secrets/clickhouse-password
secret: ""

# An existing ConfigMap. Each of its keys becomes a file in /config.
configMap: ""

migrate:
  # Turn it off where an administrator runs what `fleetstream migrate --print` prints.
  enabled: true
  # Such as [--yes], to agree to a shorter retention.
  args: []
  # Such as the log-in of a user who may create tables.
  settings: {}
  resources:
    requests: { cpu: 100m, memory: 128Mi }

bridge:
  # One pod each. With more than one, each needs `topics`, and no message may match the filters of two.
  # `clientId` names the MQTT session. Default: <TOPIC_PREFIX>-bridge, then <TOPIC_PREFIX>-bridge-1 and so on.
  #   - topics: ["r/#"]
  #   - { topics: ["sys/#"], clientId: fleet-orsus }
  instances:
    - topics: []
  resources:
    requests: { cpu: 250m, memory: 512Mi }

process:
  replicas: 2
  # With `autoscaling`. More than the raw topic has partitions would stand by.
  maxReplicas: 12
  resources:
    requests: { cpu: 250m, memory: 512Mi }

sink:
  replicas: 1
  maxReplicas: 4
  resources:
    requests: { cpu: 100m, memory: 512Mi }

# Scales process and sink from `replicas` to `maxReplicas`. Needs KEDA, and a Prometheus that scrapes the pods.
autoscaling:
  enabled: false
  prometheusUrl: ""
  targetLagSeconds: 30

# For the Prometheus Operator. Without it, the pods' prometheus.io annotations say where to scrape.
monitoring:
  podMonitor: false
  # --set-file monitoring.rules=compose/prometheus/alerts.yml
  rules: ""
  # What your Prometheus selects monitors and rules by.
  labels: {}

serviceAccountName: ""
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
