# Each alert has an entry of its name in docs/monitoring.md. The rules assume no job name.
groups:
  - name: fleetstream-availability
    rules:
      - alert: FleetstreamDown
        expr: |
          group by (pipeline) (last_over_time(fleetstream_stage_running[1d]))
            unless group by (pipeline) (fleetstream_stage_running)
          or absent_over_time(fleetstream_stage_running[1d])
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'No process of {{ or $labels.pipeline "any pipeline" }} answers.'
          runbook: docs/monitoring.md#fleetstreamdown

      - alert: FleetstreamStageMissing
        expr: max by (pipeline, stage) (fleetstream_stage_running) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No process of {{ $labels.pipeline }} runs the {{ $labels.stage }} stage."
          runbook: docs/monitoring.md#fleetstreamstagemissing

      - alert: FleetstreamInstanceDown
        expr: |
          group by (pipeline, job, instance) (last_over_time(fleetstream_stage_running[1d]))
            and on (job, instance) up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.pipeline }} does not answer."
          runbook: docs/monitoring.md#fleetstreaminstancedown

      - alert: FleetstreamServerUnavailable
        expr: min by (pipeline, server) (fleetstream_server_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.pipeline }} is waiting for {{ $labels.server }}."
          runbook: docs/monitoring.md#fleetstreamserverunavailable

      - alert: FleetstreamStageNotReady
        expr: |
          min by (pipeline, stage) (fleetstream_stage_ready) == 0
            unless min by (pipeline, stage) (fleetstream_server_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.stage }} stage of {{ $labels.pipeline }} does not get to work."
          runbook: docs/monitoring.md#fleetstreamstagenotready

      - alert: FleetstreamLagging
        expr: max by (pipeline, stage) (fleetstream_consumer_lag_seconds) > 120
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.stage }} stage of {{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind."
          runbook: docs/monitoring.md#fleetstreamlagging

      - alert: FleetstreamSlowRows
        expr: |
          histogram_quantile(0.99, sum by (pipeline, le) (rate(fleetstream_receive_to_row_seconds_bucket[5m]))) > 30
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Messages of {{ $labels.pipeline }} take over 30 s to become rows."
          runbook: docs/monitoring.md#fleetstreamslowrows

      - alert: FleetstreamSilent
        expr: sum by (pipeline) (increase(fleetstream_bridge_messages_total[5m])) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "No message reaches {{ $labels.pipeline }}."
          runbook: docs/monitoring.md#fleetstreamsilent

  # A loss is often found as a stage starts, before its first scrape, and `increase` would miss it. So these rules also
  # take the whole count of a process that is younger than their window.
  - name: fleetstream-loss
    rules:
      - alert: FleetstreamSessionLost
        expr: |
          sum by (pipeline) (
            increase(fleetstream_bridge_lost_sessions_total[1h]) > 0
            or fleetstream_bridge_lost_sessions_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: critical }
        annotations:
          summary: "The MQTT broker forgot a session of {{ $labels.pipeline }}, and its queue."
          runbook: docs/monitoring.md#fleetstreamsessionlost

      - alert: FleetstreamBrokerDropping
        expr: |
          sum by (pipeline) (
            increase(fleetstream_bridge_broker_dropped_messages_total[1h]) > 0
            or fleetstream_bridge_broker_dropped_messages_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: critical }
        annotations:
          summary: "The MQTT broker of {{ $labels.pipeline }} dropped messages."
          runbook: docs/monitoring.md#fleetstreambrokerdropping

      - alert: FleetstreamShedding
        expr: |
          sum by (pipeline) (
            increase(fleetstream_bridge_shed_messages_total[1h]) > 0
            or fleetstream_bridge_shed_messages_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: warning }
        annotations:
          summary: "A bridge of {{ $labels.pipeline }} dropped QoS 0 messages while Kafka was away."
          runbook: docs/monitoring.md#fleetstreamshedding

      - alert: FleetstreamRecordsExpired
        expr: |
          sum by (pipeline, topic) (
            increase(fleetstream_kafka_expired_records_total[1h]) > 0
            or fleetstream_kafka_expired_records_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: critical }
        annotations:
          summary: "Kafka deleted unread records of {{ $labels.topic }}."
          runbook: docs/monitoring.md#fleetstreamrecordsexpired

      - alert: FleetstreamRowsRefused
        expr: |
          sum by (pipeline, reason) (
            increase(fleetstream_sink_dead_letters_total[1h]) > 0
            or fleetstream_sink_dead_letters_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: warning }
        annotations:
          summary: "A sink of {{ $labels.pipeline }} set rows aside: {{ $labels.reason }}."
          runbook: docs/monitoring.md#fleetstreamrowsrefused

  - name: fleetstream-input
    rules:
      - alert: FleetstreamDeadLetters
        expr: |
          sum by (pipeline) (rate(fleetstream_decode_messages_total{outcome="dead_letter"}[10m]))
            / sum by (pipeline) (rate(fleetstream_decode_messages_total[10m])) > 0.01
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the messages of {{ $labels.pipeline }} cannot be decoded."
          runbook: docs/monitoring.md#fleetstreamdeadletters
