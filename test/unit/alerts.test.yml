# For `promtool test rules`. Each check lists every alert that fires at its time, so it also shows that the rest are quiet.
rule_files: [../../compose/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy pipeline with a few dead letters and an old loss
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="b",stage="sink"}'
        values: 0x200
      - series: 'up{job="j",instance="a"}'
        values: 1x200
      - series: 'up{job="other",instance="c"}'
        values: 0x200
      - series: 'process_start_time_seconds{pipeline="fleet",job="j",instance="a"}'
        values: -7200+0x200
      - series: 'fleetstream_stage_ready{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_server_up{pipeline="fleet",job="j",instance="a",stage="sink",server="kafka"}'
        values: 1 1 0 1x200
      - series: 'fleetstream_consumer_lag_seconds{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1 300 300 1x200
      - series: 'fleetstream_bridge_messages_total{pipeline="fleet",job="j",instance="a"}'
        values: 0+1000x200
      - series: 'fleetstream_bridge_lost_sessions_total{pipeline="fleet",job="j",instance="a"}'
        values: 1x200
      - series: 'fleetstream_decode_messages_total{pipeline="fleet",job="j",instance="a",outcome="decoded"}'
        values: 0+995x200
      - series: 'fleetstream_decode_messages_total{pipeline="fleet",job="j",instance="a",outcome="dead_letter"}'
        values: 0+5x200
      - series: 'fleetstream_receive_to_row_seconds_bucket{pipeline="fleet",job="j",instance="a",le="1"}'
        values: 0+100x200
      - series: 'fleetstream_receive_to_row_seconds_bucket{pipeline="fleet",job="j",instance="a",le="+Inf"}'
        values: 0+100x200
    promql_expr_test:
      - expr: &firing group without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples: []

  - name: nothing was ever scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="FleetstreamDown"}', value: 1 }

  - name: one of two pipelines goes away
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x5 stale
      - series: 'fleetstream_stage_running{pipeline="other",job="j",instance="b",stage="sink"}'
        values: 1x200
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples: []
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="FleetstreamDown",pipeline="fleet"}', value: 1 }

  - name: the last sink goes away
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x5 stale
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="b",stage="sink"}'
        values: 0x200
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="b",stage="decode"}'
        values: 1x200
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples: []
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="FleetstreamStageMissing",pipeline="fleet",stage="sink"}', value: 1 }

  - name: one of two sinks stops answering
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x5 stale
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="b",stage="sink"}'
        values: 1x200
      - series: 'up{job="j",instance="a"}'
        values: 1x5 0x200
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="FleetstreamInstanceDown",pipeline="fleet",instance="a"}', value: 1 }

  - name: a ClickHouse outage, and its end
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_server_up{pipeline="fleet",job="j",instance="a",stage="sink",server="clickhouse"}'
        values: 1 0x20 1x20
      - series: 'fleetstream_stage_ready{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1 0x20 1x20
      - series: 'fleetstream_consumer_lag_seconds{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 0+60x21 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="FleetstreamServerUnavailable",pipeline="fleet",server="clickhouse"}', value: 1 }
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="FleetstreamServerUnavailable",pipeline="fleet",server="clickhouse"}', value: 1 }
          - { labels: '{alertname="FleetstreamLagging",pipeline="fleet",stage="sink"}', value: 1 }
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: a stage that never starts although its servers answer
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_server_up{pipeline="fleet",job="j",instance="a",stage="sink",server="kafka"}'
        values: 1x20
      - series: 'fleetstream_stage_ready{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="FleetstreamStageNotReady",pipeline="fleet",stage="sink"}', value: 1 }

  - name: a tenth of the rows are slow
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_receive_to_row_seconds_bucket{pipeline="fleet",job="j",instance="a",le="30"}'
        values: 0+90x30
      - series: 'fleetstream_receive_to_row_seconds_bucket{pipeline="fleet",job="j",instance="a",le="60"}'
        values: 0+100x30
      - series: 'fleetstream_receive_to_row_seconds_bucket{pipeline="fleet",job="j",instance="a",le="+Inf"}'
        values: 0+100x30
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="FleetstreamSlowRows",pipeline="fleet"}', value: 1 }

  - name: the robots fall silent
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_bridge_messages_total{pipeline="fleet",job="j",instance="a"}'
        values: 0+10x5 50x30
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="FleetstreamSilent",pipeline="fleet"}', value: 1 }

  - name: a bridge restarts and finds a loss before its first scrape
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'process_start_time_seconds{pipeline="fleet",job="j",instance="a"}'
        values: -7200+0x4 300x200
      - series: 'fleetstream_bridge_lost_sessions_total{pipeline="fleet",job="j",instance="a"}'
        values: 1x200
      - series: 'fleetstream_bridge_broker_dropped_messages_total{pipeline="fleet",job="j",instance="a"}'
        values: _x5 40x200
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="FleetstreamSessionLost",pipeline="fleet"}', value: 1 }
          - { labels: '{alertname="FleetstreamBrokerDropping",pipeline="fleet"}', value: 1 }
      - expr: *firing
        eval_time: 70m
        exp_samples: []

  - name: losses in a process that has run for long
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'process_start_time_seconds{pipeline="fleet",job="j",instance="a"}'
        values: -7200+0x200
      - series: 'fleetstream_bridge_shed_messages_total{pipeline="fleet",job="j",instance="a"}'
        values: 0x4 9x200
      - series: 'fleetstream_kafka_expired_records_total{pipeline="fleet",job="j",instance="a",topic="fleet.raw"}'
        values: 0x4 9x200
      - series: 'fleetstream_sink_dead_letters_total{pipeline="fleet",job="j",instance="a",reason="refused_by_clickhouse"}'
        values: 0x4 1x200
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="FleetstreamShedding",pipeline="fleet"}', value: 1 }
          - { labels: '{alertname="FleetstreamRecordsExpired",pipeline="fleet",topic="fleet.raw"}', value: 1 }
          - { labels: '{alertname="FleetstreamRowsRefused",pipeline="fleet",reason="refused_by_clickhouse"}', value: 1 }
      - expr: *firing
        eval_time: 70m
        exp_samples: []

  - name: one message in twenty is a dead letter
    interval: 1m
    input_series:
      - series: 'fleetstream_stage_running{pipeline="fleet",job="j",instance="a",stage="sink"}'
        values: 1x200
      - series: 'fleetstream_decode_messages_total{pipeline="fleet",job="j",instance="a",outcome="decoded"}'
        values: 0+95x30
      - series: 'fleetstream_decode_messages_total{pipeline="fleet",job="j",instance="a",outcome="dead_letter"}'
        values: 0+5x30
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="FleetstreamDeadLetters",pipeline="fleet"}', value: 1 }
