http: { enabled: false }
metrics: { none: {} }
input:
  kafka_franz:
    seed_brokers: ["{{KAFKA}}"]
    topics: ["{{RUN}}.raw"]
    consumer_group: "{{RUN}}"
    checkpoint_limit: 100000
    batching: { count: 5000, period: 100ms }
cache_resources:
  - label: seen
    lru: { cap: 1000000 }
pipeline:
  processors:
    - dedupe: { cache: seen, key: "${! @kafka_key }${! this.seq }/${! this.device_ts }" }
output:
  sql_insert:
    driver: clickhouse
    dsn: "clickhouse://{{CLICKHOUSE_USER}}:{{CLICKHOUSE_PASSWORD}}@{{CLICKHOUSE_HOST}}:{{CLICKHOUSE_PORT}}/{{RUN}}?async_insert=0"
    table: poses
    columns:
      [protocol, region, tenant_id, device_id, ts, received_at, event_id, stream, seq, x, y, yaw, frame_id, payload]
    args_mapping: |
      let levels = @kafka_key.split("/")
      let time = this.device_ts.int64()
      let seq = this.seq.int64()
      let pose = this.payload
      root = [
        "orsus", $levels.1, $levels.2, $levels.3, $time, $time, $seq, this.stream, $seq,
        $pose.x.float64(), $pose.y.float64(), $pose.theta.float64(), $pose.frame_id, $pose.string()
      ]
    max_in_flight: 4
    batching: { count: 20000, period: 500ms }
