CREATE TABLE {{RUN}}.source (device_id String, stream String, seq Int64, device_ts Int64, payload String)
ENGINE = Kafka SETTINGS
  kafka_broker_list = '{{KAFKA}}',
  kafka_topic_list = '{{RUN}}.raw',
  kafka_group_name = '{{RUN}}',
  kafka_format = 'JSONEachRow',
  kafka_flush_interval_ms = 500,
  kafka_max_block_size = 100000;

CREATE MATERIALIZED VIEW {{RUN}}.feed TO {{RUN}}.poses AS
WITH
  splitByChar('/', _key) AS levels,
  JSONExtract(payload, 'Tuple(x Float64, y Float64, theta Float64, frame_id String)') AS pose
SELECT
  'orsus' AS protocol, levels[2] AS region, levels[3] AS tenant_id, device_id,
  fromUnixTimestamp64Milli(device_ts) AS ts, _timestamp_ms AS received_at, seq AS event_id, stream, seq,
  pose.x AS x, pose.y AS y, pose.theta AS yaw, pose.frame_id AS frame_id, payload
FROM {{RUN}}.source;
