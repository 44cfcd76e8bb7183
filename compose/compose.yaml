# The whole pipeline on one machine: `docker compose up --build --wait`, in this folder. See docs/deploying.md.
name: fleetstream

x-service: &service
  restart: unless-stopped
  # Unlike the default driver, this one rotates its files.
  logging: { driver: local }

x-check-timing: &check-timing
  interval: 30s
  timeout: 15s
  start_period: 3m
  start_interval: 2s

x-settings: &settings
  MQTT_URL: mqtt://bridge@mosquitto:1883
  MQTT_PASSWORD_FILE: /passwords/mqtt-bridge
  KAFKA_BROKERS: kafka:19092
  CLICKHOUSE_URL: http://fleetstream@clickhouse:8123
  CLICKHOUSE_PASSWORD_FILE: /passwords/clickhouse
  # Grafana's data source and its user's grant name this database.
  CLICKHOUSE_DATABASE: fleet

x-fleetstream: &fleetstream
  <<: *service
  build: { context: .., dockerfile: compose/Dockerfile }
  environment: *settings
  # Any other setting of docs/settings.md can go into this file.
  env_file: [{ path: .env, required: false }]
  volumes: ["passwords:/passwords:ro"]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s

x-stage: &stage
  <<: *fleetstream
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    <<: *check-timing
    test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

x-after-passwords: &after-passwords
  passwords: { condition: service_completed_successfully }

services:
  passwords:
    image: &mosquitto-image eclipse-mosquitto:2.0.22
    entrypoint: [sh, /passwords.sh]
    working_dir: /passwords
    network_mode: none
    volumes:
      - passwords:/passwords
      - ./containers/passwords.sh:/passwords.sh:ro

  mosquitto:
    <<: *service
    image: *mosquitto-image
    depends_on: *after-passwords
    ports: ["127.0.0.1:1883:1883", "127.0.0.1:9001:9001"]
    volumes:
      - mosquitto:/mosquitto/data
      - passwords:/passwords:ro
      - ./containers/mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - ./mosquitto.conf:/mosquitto/config/shared/mosquitto.conf:ro
    # It writes its queues to disk when it stops.
    stop_grace_period: 1m
    healthcheck:
      <<: *check-timing
      test: [CMD, nc, -z, 127.0.0.1, "1883"]

  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    # The image adds these to the mounted properties.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
      - ./kafka.properties:/mnt/shared/config/server.properties:ro
    stop_grace_period: 1m
    healthcheck:
      <<: *check-timing
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "127.0.0.1:9092", --list]

  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.11.2.4
    depends_on: *after-passwords
    ports: ["127.0.0.1:8123:8123", "127.0.0.1:9000:9000"]
    entrypoint:
      - sh
      - -ec
      - |
        CLICKHOUSE_PASSWORD=$$(cat /passwords/clickhouse)
        READER_PASSWORD=$$(cat /passwords/clickhouse-reader)
        export CLICKHOUSE_PASSWORD READER_PASSWORD
        exec /entrypoint.sh
    # The image makes this user in place of `default`.
    environment: { CLICKHOUSE_USER: fleetstream }
    volumes:
      - clickhouse:/var/lib/clickhouse
      - passwords:/passwords:ro
      - ./containers/clickhouse-reader.xml:/etc/clickhouse-server/users.d/reader.xml:ro
    ulimits:
      nofile: 262144
    stop_grace_period: 1m
    healthcheck:
      <<: *check-timing
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]

  migrate:
    <<: *fleetstream
    command: [migrate]
    restart: "no"
    depends_on:
      kafka: { condition: service_healthy }
      clickhouse: { condition: service_healthy }

  # One only: a second with the same client id would take the session over.
  bridge:
    <<: *stage
    command: [bridge]
    container_name: ${COMPOSE_PROJECT_NAME}-bridge
    depends_on:
      migrate: { condition: service_completed_successfully }
      mosquitto: { condition: service_healthy }

  process:
    <<: *stage
    command: [process]

  sink:
    <<: *stage
    command: [sink]

  simulate:
    <<: *fleetstream
    profiles: [simulate]
    command: [simulate]
    environment:
      MQTT_URL: mqtt://robot@mosquitto:1883
      MQTT_PASSWORD_FILE: /passwords/mqtt-robot
    depends_on:
      bridge: { condition: service_healthy }

  # For one-off commands: docker compose run --rm cli query "SELECT count() FROM poses"
  cli:
    <<: *fleetstream
    profiles: [cli]
    command: [--help]
    restart: "no"

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./prometheus:/etc/prometheus:ro
    healthcheck:
      <<: *check-timing
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.4.10
    depends_on: *after-passwords
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /passwords/grafana
      GF_SECURITY_SECRET_KEY__FILE: /passwords/grafana-key
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource@4.21.3
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - grafana:/var/lib/grafana
      - passwords:/passwords:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      <<: *check-timing
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  passwords:
  mosquitto:
  kafka:
  clickhouse:
  prometheus:
  grafana:
