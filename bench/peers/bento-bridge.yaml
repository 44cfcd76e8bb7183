http: { enabled: false }
metrics: { none: {} }
input:
  mqtt:
    urls: ["tcp://{{MQTT}}"]
    client_id: "{{RUN}}"
    clean_session: false
    topics: ["sys/#"]
    qos: 1
output:
  kafka_franz:
    seed_brokers: ["{{KAFKA}}"]
    topic: "{{RUN}}.raw"
    key: ${! @mqtt_topic }
    compression: none
    max_in_flight: 16
    batching: { count: 2000, period: 20ms }
