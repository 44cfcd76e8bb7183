CREATE TABLE IF NOT EXISTS stored_activity (
  record LowCardinality(String),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4),
  device_key LowCardinality(String),
  channel LowCardinality(String),
  arrival SimpleAggregateFunction(max, Int64)
)
ENGINE = AggregatingMergeTree
ORDER BY (record, origin, device_key, channel);

CREATE TABLE IF NOT EXISTS stored_telemetry (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  stream LowCardinality(String) CODEC(ZSTD(1)),
  seq Nullable(Int64) CODEC(Delta, ZSTD(1)),
  schema_version LowCardinality(String) CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  has_pose Bool CODEC(ZSTD(1)),
  x Float64 CODEC(ZSTD(1)),
  y Float64 CODEC(ZSTD(1)),
  yaw Nullable(Float64) CODEC(ZSTD(1)),
  frame_id LowCardinality(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (intDiv(toUnixTimestamp64Milli(key_ts), 21600000), device_key, key_ts)
ORDER BY (intDiv(toUnixTimestamp64Milli(key_ts), 21600000), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_telemetry TO stored_activity AS
SELECT 'telemetry' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_telemetry GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_alarms (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  code LowCardinality(String) CODEC(ZSTD(1)),
  level LowCardinality(String) CODEC(ZSTD(1)),
  status LowCardinality(String) CODEC(ZSTD(1)),
  component LowCardinality(String) CODEC(ZSTD(1)),
  message String CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_alarms TO stored_activity AS
SELECT 'alarms' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_alarms GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_command_events (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  command_id String CODEC(ZSTD(1)),
  command_type LowCardinality(String) CODEC(ZSTD(1)),
  status LowCardinality(String) CODEC(ZSTD(1)),
  robot_task_id String CODEC(ZSTD(1)),
  error_code LowCardinality(String) CODEC(ZSTD(1)),
  message String CODEC(ZSTD(1)),
  params String CODEC(ZSTD(1)),
  data String CODEC(ZSTD(1)),
  expires_at Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  reply_keys Array(String) CODEC(ZSTD(1)),
  reply_to String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_command_events TO stored_activity AS
SELECT 'command_events' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_command_events GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_device_events (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  kind LowCardinality(String) CODEC(ZSTD(1)),
  boot_id String CODEC(ZSTD(1)),
  seq Nullable(Int64) CODEC(ZSTD(1)),
  reason LowCardinality(String) CODEC(ZSTD(1)),
  health String CODEC(ZSTD(1)),
  sw_version LowCardinality(String) CODEC(ZSTD(1)),
  hostname String CODEC(ZSTD(1)),
  ip String CODEC(ZSTD(1)),
  device_type LowCardinality(String) CODEC(ZSTD(1)),
  model LowCardinality(String) CODEC(ZSTD(1)),
  capabilities String CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  is_beat UInt8 MATERIALIZED kind = 'heartbeat' AND seq IS NOT NULL AND boot_id != '',
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1,
  PROJECTION summary (SELECT is_beat, device_key, protocol, region, tenant_id, device_id, boot_id, max(version), max(tuple(ifNull(seq, 0), version, inserted_at, health, sw_version, ip)) GROUP BY is_beat, device_key, protocol, region, tenant_id, device_id, boot_id)
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (is_beat, toDate(key_ts), device_key, key_ts)
ORDER BY (is_beat, toDate(key_ts), device_key, key_ts, event_id)
SETTINGS deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild';

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_device_events TO stored_activity AS
SELECT 'device_events' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_device_events GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_task_events (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  task_id String CODEC(LZ4),
  task_type LowCardinality(Nullable(String)) CODEC(ZSTD(1)),
  status LowCardinality(Nullable(String)) CODEC(ZSTD(1)),
  progress_percent Nullable(Float64) CODEC(ZSTD(1)),
  command_id Nullable(String) CODEC(LZ4),
  error_msg Nullable(String) CODEC(ZSTD(1)),
  progress_detail Nullable(String) CODEC(ZSTD(1)),
  result Nullable(String) CODEC(ZSTD(1)),
  started_at Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
  seq Nullable(Int64) CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  task_hash UInt64 MATERIALIZED cityHash64(device_key, task_id) CODEC(LZ4),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1,
  INDEX by_task task_id TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_task_events TO stored_activity AS
SELECT 'task_events' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_task_events GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_key_values (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  source LowCardinality(String) CODEC(ZSTD(1)),
  key LowCardinality(String) CODEC(ZSTD(1)),
  label LowCardinality(String) CODEC(ZSTD(1)),
  value String CODEC(ZSTD(1)),
  value_type LowCardinality(String) CODEC(ZSTD(1)),
  number Nullable(Float64) CODEC(ZSTD(1)),
  boolean Nullable(Bool) CODEC(ZSTD(1)),
  raw_value String CODEC(ZSTD(1)),
  is_event Bool CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_key_values TO stored_activity AS
SELECT 'key_values' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_key_values GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_gps_fixes (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  latitude Float64 CODEC(ZSTD(1)),
  longitude Float64 CODEC(ZSTD(1)),
  altitude Float64 CODEC(ZSTD(1)),
  bearing Nullable(Float64) CODEC(ZSTD(1)),
  accuracy Nullable(Float32) CODEC(ZSTD(1)),
  frame_id LowCardinality(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_gps_fixes TO stored_activity AS
SELECT 'gps_fixes' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_gps_fixes GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_laser_configs (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  laser LowCardinality(String) CODEC(ZSTD(1)),
  x Float64 CODEC(ZSTD(1)),
  y Float64 CODEC(ZSTD(1)),
  yaw Float64 CODEC(ZSTD(1)),
  angle_min Float64 CODEC(ZSTD(1)),
  angle_max Float64 CODEC(ZSTD(1)),
  range_min Float64 CODEC(ZSTD(1)),
  range_max Float64 CODEC(ZSTD(1)),
  beam_count Int32 CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_laser_configs TO stored_activity AS
SELECT 'laser_configs' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_laser_configs GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_laser_scans (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  laser LowCardinality(String) CODEC(ZSTD(1)),
  ranges Array(Float32) CODEC(ZSTD(1)),
  x Float64 CODEC(ZSTD(1)),
  y Float64 CODEC(ZSTD(1)),
  yaw Float32 CODEC(ZSTD(1)),
  frame_id LowCardinality(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_laser_scans TO stored_activity AS
SELECT 'laser_scans' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_laser_scans GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_maps (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  is_costmap Bool CODEC(ZSTD(1)),
  map_id LowCardinality(String) CODEC(ZSTD(1)),
  label LowCardinality(String) CODEC(ZSTD(1)),
  frame_id LowCardinality(String) CODEC(ZSTD(1)),
  data_hash Int64 CODEC(ZSTD(1)),
  is_update Bool CODEC(ZSTD(1)),
  width Int64 CODEC(ZSTD(1)),
  height Int64 CODEC(ZSTD(1)),
  resolution Float32 CODEC(ZSTD(1)),
  x Float32 CODEC(ZSTD(1)),
  y Float32 CODEC(ZSTD(1)),
  theta Float32 CODEC(ZSTD(1)),
  format_version Int64 CODEC(ZSTD(1)),
  png String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_maps TO stored_activity AS
SELECT 'maps' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_maps GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_odometry (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  started_at Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  linear_distance Float32 CODEC(ZSTD(1)),
  angular_distance Float32 CODEC(ZSTD(1)),
  linear_speed Nullable(Float32) CODEC(ZSTD(1)),
  angular_speed Nullable(Float32) CODEC(ZSTD(1)),
  is_reset Bool CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_odometry TO stored_activity AS
SELECT 'odometry' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_odometry GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_paths (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  path_id LowCardinality(String) CODEC(ZSTD(1)),
  xs Array(Float64) CODEC(ZSTD(1)),
  ys Array(Float64) CODEC(ZSTD(1)),
  frame_id LowCardinality(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_paths TO stored_activity AS
SELECT 'paths' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_paths GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_batteries (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  soc Float64 CODEC(ZSTD(1)),
  charging_state LowCardinality(String) CODEC(ZSTD(1)),
  health LowCardinality(String) CODEC(ZSTD(1)),
  voltage Nullable(Float64) CODEC(ZSTD(1)),
  current Nullable(Float64) CODEC(ZSTD(1)),
  temperature Nullable(Float64) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_batteries TO stored_activity AS
SELECT 'batteries' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_batteries GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_diagnostics (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  component LowCardinality(String) CODEC(ZSTD(1)),
  level Int32 CODEC(ZSTD(1)),
  level_name LowCardinality(String) CODEC(ZSTD(1)),
  message String CODEC(ZSTD(1)),
  details Map(String, String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_diagnostics TO stored_activity AS
SELECT 'diagnostics' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_diagnostics GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_diagnostics_status (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  level Nullable(Int32) CODEC(ZSTD(1)),
  level_name LowCardinality(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_diagnostics_status TO stored_activity AS
SELECT 'diagnostics_status' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_diagnostics_status GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_module_options (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  module LowCardinality(String) CODEC(ZSTD(1)),
  setting LowCardinality(String) CODEC(ZSTD(1)),
  options Array(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_module_options TO stored_activity AS
SELECT 'module_options' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_module_options GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_module_states (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  module LowCardinality(String) CODEC(ZSTD(1)),
  loaded Nullable(Bool) CODEC(ZSTD(1)),
  runlevel Nullable(Int64) CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_module_states TO stored_activity AS
SELECT 'module_states' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_module_states GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_robot_requests (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  request LowCardinality(String) CODEC(ZSTD(1)),
  arguments Array(String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_robot_requests TO stored_activity AS
SELECT 'robot_requests' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_robot_requests GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_ros_monitor (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  kind LowCardinality(String) CODEC(ZSTD(1)),
  name LowCardinality(String) CODEC(ZSTD(1)),
  is_up Nullable(Bool) CODEC(ZSTD(1)),
  rate_hz Nullable(Float64) CODEC(ZSTD(1)),
  value String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_ros_monitor TO stored_activity AS
SELECT 'ros_monitor' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_ros_monitor GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_system_stats (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  cpu_load Float32 CODEC(ZSTD(1)),
  ram_usage Float32 CODEC(ZSTD(1)),
  disk_usage Float32 CODEC(ZSTD(1)),
  elapsed_seconds Float32 CODEC(ZSTD(1)),
  network_interface LowCardinality(String) CODEC(ZSTD(1)),
  tx_bytes Int64 CODEC(ZSTD(1)),
  rx_bytes Int64 CODEC(ZSTD(1)),
  agent_tx_bytes Int64 CODEC(ZSTD(1)),
  agent_rx_bytes Int64 CODEC(ZSTD(1)),
  mqtt_tx_bytes Int64 CODEC(ZSTD(1)),
  mqtt_rx_bytes Int64 CODEC(ZSTD(1)),
  agent_disk_mib Float32 CODEC(ZSTD(1)),
  agent_disk_usage Float32 CODEC(ZSTD(1)),
  usage_by_disk Map(String, Float32) CODEC(ZSTD(1)),
  tx_bytes_by_interface Map(String, Int64) CODEC(ZSTD(1)),
  rx_bytes_by_interface Map(String, Int64) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_system_stats TO stored_activity AS
SELECT 'system_stats' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_system_stats GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_files (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  kind LowCardinality(String) CODEC(ZSTD(1)),
  name String CODEC(ZSTD(1)),
  on_robot Bool CODEC(ZSTD(1)),
  uploading Bool CODEC(ZSTD(1)),
  url String CODEC(ZSTD(1)),
  size_kib Int64 CODEC(ZSTD(1)),
  modified_at Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
  started_at Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
  ended_at Nullable(DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
  topics Array(String) CODEC(ZSTD(1)),
  properties Map(String, String) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_files TO stored_activity AS
SELECT 'files' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_files GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_images (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  kind LowCardinality(String) CODEC(ZSTD(1)),
  source LowCardinality(String) CODEC(ZSTD(1)),
  width Nullable(Int64) CODEC(ZSTD(1)),
  height Nullable(Int64) CODEC(ZSTD(1)),
  image String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_images TO stored_activity AS
SELECT 'images' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_images GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_logs (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  source LowCardinality(String) CODEC(ZSTD(1)),
  line Int32 CODEC(ZSTD(1)),
  message String CODEC(ZSTD(1)),
  repeats Int32 CODEC(ZSTD(1)),
  lines_skipped Bool CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_logs TO stored_activity AS
SELECT 'logs' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_logs GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_text_files (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  source LowCardinality(String) CODEC(ZSTD(1)),
  content String CODEC(ZSTD(1)),
  offset_bytes Nullable(Int32) CODEC(ZSTD(1)),
  file_bytes Nullable(Int32) CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_text_files TO stored_activity AS
SELECT 'text_files' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_text_files GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_dead_letters (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  topic String CODEC(ZSTD(1)),
  reason LowCardinality(String) CODEC(ZSTD(1)),
  detail String CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_dead_letters TO stored_activity AS
SELECT 'dead_letters' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_dead_letters GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_other_messages (
  device_key LowCardinality(String) CODEC(ZSTD(1)),
  protocol LowCardinality(String) CODEC(ZSTD(1)),
  region LowCardinality(String) CODEC(ZSTD(1)),
  tenant_id LowCardinality(String) CODEC(ZSTD(1)),
  device_id LowCardinality(String) CODEC(ZSTD(1)),
  channel LowCardinality(String) CODEC(ZSTD(1)),
  ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  device_ts Nullable(DateTime64(3, 'UTC')) CODEC(Delta, ZSTD(1)),
  received_at DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  event_id Int64 CODEC(NONE),
  raw_partition Int32 CODEC(ZSTD(1)),
  raw_offset Int64 CODEC(Delta, ZSTD(1)),
  key_ts DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  version Int64 CODEC(Delta, ZSTD(1)),
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4) CODEC(ZSTD(1)),
  topic String CODEC(ZSTD(1)),
  payload String CODEC(ZSTD(1)),
  inserted_at DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  INDEX by_ts ts TYPE minmax GRANULARITY 1,
  INDEX by_device device_id TYPE minmax GRANULARITY 1,
  INDEX by_insert inserted_at TYPE minmax GRANULARITY 1,
  INDEX by_raw_record (received_at, raw_partition) TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY if(toYear(key_ts) >= 2020 AND toYear(key_ts) < 2060, toYYYYMM(key_ts), 0)
PRIMARY KEY (toDate(key_ts), device_key, key_ts)
ORDER BY (toDate(key_ts), device_key, key_ts, event_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_other_messages TO stored_activity AS
SELECT 'other_messages' AS record, origin, device_key, channel, -min(version) AS arrival
FROM stored_other_messages GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_repeats (
  device_key LowCardinality(String),
  protocol LowCardinality(String),
  region LowCardinality(String),
  tenant_id LowCardinality(String),
  device_id LowCardinality(String),
  channel LowCardinality(String),
  ts DateTime64(3, 'UTC'),
  device_ts Nullable(DateTime64(3, 'UTC')),
  received_at DateTime64(3, 'UTC'),
  event_id Int64,
  raw_partition Int32,
  raw_offset Int64,
  key_ts DateTime64(3, 'UTC'),
  version Int64,
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4),
  record LowCardinality(String)
)
ENGINE = Null;

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_activity_from_repeats TO stored_activity AS
SELECT record, origin, device_key, channel, -min(version) AS arrival
FROM stored_repeats GROUP BY record, origin, device_key, channel;

CREATE TABLE IF NOT EXISTS stored_touched_hours (
  record LowCardinality(String),
  hour DateTime('UTC'),
  device_key LowCardinality(String),
  touched_at SimpleAggregateFunction(max, DateTime64(3, 'UTC')),
  INDEX by_time touched_at TYPE minmax GRANULARITY 1
)
ENGINE = AggregatingMergeTree
ORDER BY (record, hour, device_key);

CREATE TABLE IF NOT EXISTS stored_hour_summaries (
  record LowCardinality(String),
  hour DateTime('UTC'),
  device_key LowCardinality(String),
  oldest_received_at DateTime('UTC'),
  source LowCardinality(String),
  metres Float64,
  moving_seconds Float32 CODEC(ZSTD(1)),
  reporting_seconds Float32 CODEC(ZSTD(1)),
  first_sample Tuple(Int64, Int64, Int64, Float64, Float64, UInt64),
  last_sample Tuple(Int64, Int64, Int64, Float64, Float64, UInt64),
  last_seqs Array(Tuple(String, Int64, Int64, Int64, Int64)),
  tasks Array(Tuple(UInt64, Int64, Int64, Int64, Int64, UInt8, UInt8)) CODEC(ZSTD(1)),
  computed_at DateTime64(6, 'UTC') CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(computed_at)
PARTITION BY toYYYYMM(hour)
ORDER BY (record, hour, device_key);

CREATE TABLE IF NOT EXISTS stored_hours (
  hour DateTime('UTC'),
  device_key LowCardinality(String),
  protocol LowCardinality(String),
  region LowCardinality(String),
  tenant_id LowCardinality(String),
  device_id LowCardinality(String),
  metres Float64,
  source LowCardinality(String),
  moving Float32 CODEC(ZSTD(1)),
  reporting Float32 CODEC(ZSTD(1)),
  connected Float32 CODEC(ZSTD(1)),
  busy Float32 CODEC(ZSTD(1)),
  tasks_completed UInt32 CODEC(ZSTD(1)),
  tasks_failed UInt32 CODEC(ZSTD(1)),
  tasks_cancelled UInt32 CODEC(ZSTD(1)),
  stays_connected Bool,
  stays_busy Bool,
  earlier_seqs Array(Tuple(String, Int64, Int64, Int64)),
  computed_at DateTime64(6, 'UTC') CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(computed_at)
PARTITION BY toYYYYMM(hour)
ORDER BY (hour, device_key);

CREATE TABLE IF NOT EXISTS stored_labels (
  device_key LowCardinality(String),
  protocol LowCardinality(String),
  region LowCardinality(String),
  tenant_id LowCardinality(String),
  device_id LowCardinality(String),
  labels Map(String, String),
  imported_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(imported_at)
ORDER BY (device_key, protocol, region, tenant_id, device_id);

CREATE TABLE IF NOT EXISTS stored_replay_marks (
  run String,
  mark LowCardinality(String),
  record LowCardinality(String),
  device_key LowCardinality(String),
  channel LowCardinality(String),
  ts DateTime64(3, 'UTC'),
  received_at DateTime64(3, 'UTC'),
  event_id Int64,
  raw_partition Int32,
  raw_offset Int64,
  key_ts DateTime64(3, 'UTC'),
  version Int64,
  origin Enum8('robot' = 0, 'cloud' = 1, 'will' = 2, 'retained' = 3, 'retained_by_receipt' = 4),
  marked_at DateTime DEFAULT now()
)
ENGINE = MergeTree
PARTITION BY run
ORDER BY (mark, record, toDate(key_ts), device_key, key_ts)
TTL marked_at + toIntervalDay(30);

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_touched_hours_from_telemetry TO stored_touched_hours AS
SELECT 'telemetry' AS record, toStartOfHour(ts) AS hour, device_key, now64(3, 'UTC') AS touched_at
FROM stored_telemetry GROUP BY record, hour, device_key;

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_touched_hours_from_odometry TO stored_touched_hours AS
SELECT 'odometry' AS record, toStartOfHour(ts) AS hour, device_key, now64(3, 'UTC') AS touched_at
FROM stored_odometry GROUP BY record, hour, device_key;

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_touched_hours_from_task_events TO stored_touched_hours AS
SELECT 'task_events' AS record, toStartOfHour(ts) AS hour, device_key, now64(3, 'UTC') AS touched_at
FROM stored_task_events GROUP BY record, hour, device_key;

CREATE MATERIALIZED VIEW IF NOT EXISTS stored_touched_hours_from_device_events TO stored_touched_hours AS
SELECT if(kind = 'heartbeat' AND seq IS NOT NULL AND boot_id != '', 'heartbeats', 'device_events') AS record, toStartOfHour(received_at) AS hour, device_key, now64(3, 'UTC') AS touched_at
FROM stored_device_events GROUP BY record, hour, device_key;
