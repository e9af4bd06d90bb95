# IBM's developer queue manager, Kafka and three workers, for trying things out. The passwords are public, so
# every port is on loopback. docs/deploying.md has the commands.
name: mqferry

x-build: &build
  context: ../..
  dockerfile: deploy/Dockerfile
  args:
    MQ_CLIENT_VERSION: ${MQ_CLIENT_VERSION:-9.4.5.0}

x-worker: &worker
  build: *build
  # IBM's images and client are for x86-64.
  platform: linux/amd64
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped
  # A worker waits for both, so they need not be healthy yet.
  depends_on: [kafka, mq]
  environment:
    CONNECT_BOOTSTRAP_SERVERS: kafka:19092
    CONNECT_GROUP_ID: compose
    CONNECT_CLUSTER_SEEDS: worker-1,worker-2,worker-3
    CONNECT_CLUSTER_SECRET: only-for-trying-things-out
    MQFERRY_MQ_USER: app
    MQFERRY_MQ_PASSWORD: passw0rd

services:
  mq:
    image: icr.io/ibm-messaging/mq:9.4.5.0-r2
    platform: linux/amd64
    environment:
      LICENSE: ${MQ_LICENSE:?set it to accept, if you accept the licence of IBM MQ Advanced for Developers}
      MQ_QMGR_NAME: QM1
    secrets:
      - {source: mq-password, target: mqAppPassword}
      - {source: mq-password, target: mqAdminPassword}
    volumes:
      - mq:/mnt/mqm
      - ../../contract/queues.mqsc:/etc/mqm/30-contract.mqsc:ro
      - ./access.mqsc:/etc/mqm/40-access.mqsc:ro
    ports: ["127.0.0.1:1414:1414", "127.0.0.1:9443:9443"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, chkmqready]
      interval: 5s
      retries: 60

  kafka:
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]

  worker-1:
    <<: *worker
    hostname: worker-1
    volumes: ["worker-1:/var/lib/mqferry"]
    ports: ["127.0.0.1:8083:8083"]

  worker-2:
    <<: *worker
    hostname: worker-2
    volumes: ["worker-2:/var/lib/mqferry"]
    ports: ["127.0.0.1:8183:8083"]

  worker-3:
    <<: *worker
    hostname: worker-3
    volumes: ["worker-3:/var/lib/mqferry"]
    ports: ["127.0.0.1:8283:8083"]

  # Only by `docker compose run --rm qualify`.
  qualify:
    <<: *worker
    profiles: [qualify]
    restart: "no"
    depends_on:
      mq: {condition: service_healthy}
      kafka: {condition: service_started}
    volumes: ["./connector.properties:/etc/mqferry/connector.properties:ro"]
    entrypoint:
      - sh
      - -c
      - >-
        mqferry qualify /etc/mqferry/connector.properties --queues MQFERRY.TEST
        --topic "qualify-$$(date +%s)" --report /tmp/report.md

secrets:
  mq-password: {file: mq-password}

volumes:
  mq:
  kafka:
  worker-1:
  worker-2:
  worker-3:
