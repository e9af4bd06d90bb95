# Prometheus alert rules for mqferry. docs/monitoring.md explains them, and scripts/check-alerts tests them.
# The workers of one cluster are those that share `namespace` and `job`. Set the thresholds to suit your traffic.
groups:
  - name: mqferry-tasks
    rules:
      # A failed task restarts by itself, so its state is not `failed` at every scrape.
      - alert: MqferryTaskFailed
        expr: max by (namespace, job, connector, task) (max_over_time(mqferry_task_state{state="failed"}[2m])) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Task {{ $labels.task }} of {{ $labels.connector }} has failed, and moves nothing
          description: GET /connectors/{{ $labels.connector }}/status has the cause.

      - alert: MqferryTaskRestarting
        expr: sum by (namespace, job, connector, task) (increase(mqferry_task_failures_total[15m])) >= 3
        labels:
          severity: warning
        annotations:
          summary: Task {{ $labels.task }} of {{ $labels.connector }} keeps failing and restarting
          description: GET /connectors/{{ $labels.connector }}/status has its last_error.

      - alert: MqferryTaskDisconnected
        expr: |
          max by (namespace, job, connector, task, peer) (mqferry_task_connected) == 0
          and max by (namespace, job, connector, task, peer) (mqferry_task_waiting) == 1
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Task {{ $labels.task }} of {{ $labels.connector }} has no connection to {{ $labels.peer }}
          description: It tries again by itself. GET /connectors/{{ $labels.connector }}/status has the cause.

      - alert: MqferryTaskWaiting
        expr: max by (namespace, job, connector, task, peer) (mqferry_task_waiting) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Task {{ $labels.task }} of {{ $labels.connector }} is waiting for {{ $labels.peer }}
          description: A queue may be full, or a topic missing. GET /connectors/{{ $labels.connector }}/status says which.

  - name: mqferry-messages
    rules:
      - alert: MqferrySourceBacklog
        expr: |
          max by (namespace, job, connector) (mqferry_task_queue_depth) > 1000
          and on (namespace, job, connector) mqferry_connector_info{type="source"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} messages are on the queue that {{ $labels.connector }} reads'
          description: The connector is paused, is waiting, or needs more tasks.

      - alert: MqferryQueueNearlyFull
        expr: max by (namespace, job, connector) (mqferry_task_queue_depth / mqferry_task_queue_max_depth) > 0.8
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The queue of {{ $labels.connector }} is {{ $value | humanizePercentage }} full
          description: A full queue refuses the applications that put to it, and holds a sink back.

      - alert: MqferryConsumerLag
        expr: sum by (namespace, job, connector) (max by (namespace, job, connector, task) (mqferry_task_consumer_lag)) > 10000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connector }} is {{ $value }} records behind'
          description: Records that outlast the topic's retention are deleted before they are delivered.

      - alert: MqferrySlowDelivery
        expr: |
          histogram_quantile(0.99,
            sum by (namespace, job, connector, le) (rate(mqferry_task_end_to_end_latency_seconds_bucket[5m]))) > 60
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Messages of {{ $labels.connector }} take over a minute to arrive
          description: It is working through a backlog, or the senders' clocks are behind.

      - alert: MqferryDeadLetters
        expr: sum by (namespace, job, connector) (increase(mqferry_task_dead_letters_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.connector }} has set bad messages aside'
          description: They are in its dead-letter topic or queue, or on a backout queue.

      - alert: MqferryMessagesSkipped
        expr: sum by (namespace, job, connector) (increase(mqferry_task_skipped_total[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.connector }} has dropped bad messages'
          description: It has errors.tolerance=all and no place for dead letters. Set errors.deadletterqueue.topic.name.

  - name: mqferry-cluster
    rules:
      # Whatever the job is called, a worker is a target that has served mqferry's metrics.
      - alert: MqferryWorkerDown
        expr: up == 0 and on (namespace, job, instance) last_over_time(mqferry_build_info[1440m])
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: Worker {{ $labels.instance }} does not answer Prometheus
          description: If the others have a majority, they have taken over its tasks.

      - alert: MqferryNoLeader
        expr: mqferry_cluster_has_leader == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Worker {{ $labels.instance }} is in touch with no leader
          description: Its running tasks go on, but none can start or move, and changes are refused. GET /cluster says why.

      - alert: MqferryVoterUnreachable
        expr: max by (namespace, job) (mqferry_cluster_voters - mqferry_cluster_voters_in_touch) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A voter of {{ $labels.job }} does not answer its leader
          description: One more failure may cost the cluster its majority. GET /cluster lists the members.

      # A worker that has just joined starts from term 0, so the workers' own rises would mislead.
      - alert: MqferryFrequentElections
        expr: |
          max by (namespace, job) (mqferry_raft_term)
          - max by (namespace, job) (min_over_time(mqferry_raft_term[15m])) > 5
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.job }} has had {{ $value }} elections in a quarter of an hour'
          description: Its workers are short of CPU, or their disks or their network stall.

      - alert: MqferryFileDescriptors
        expr: process_open_fds / process_max_fds > 0.8 and on (namespace, job, instance) mqferry_build_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Worker {{ $labels.instance }} uses {{ $value | humanizePercentage }} of its file descriptors
          description: Raise its limit on open files, or add workers.
