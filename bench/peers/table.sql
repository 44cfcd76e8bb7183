CREATE DATABASE {{RUN}};

-- What every peer fills: the columns of our `poses` and `telemetry` views that it can derive.
CREATE TABLE {{RUN}}.poses (
  protocol LowCardinality(String),
  region LowCardinality(String),
  tenant_id LowCardinality(String),
  device_id LowCardinality(String),
  ts DateTime64(3, 'UTC'),
  received_at DateTime64(3, 'UTC'),
  event_id Int64,
  stream LowCardinality(String),
  seq Int64,
  x Float64,
  y Float64,
  yaw Float64,
  frame_id LowCardinality(String),
  payload String
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(ts) ORDER BY (tenant_id, device_id, ts, event_id);
