image: {repository: registry.example.com/mqferry, tag: "1", pullPolicy: Always}
imagePullSecrets: [{name: registry}]
replicas: 1
bootstrapServers: 127.0.0.1:9092
groupId: connect-cluster
config:
  memory.budget.bytes: 134217728
  task.auto.restart: false
  task.shutdown.graceful.timeout.ms: 60000
externalConfiguration:
  volumes: [{name: queues, configMap: {name: mq}}]
envFrom: [{configMapRef: {name: mq}}]
clusterSecret: {secretName: own-cluster-secret, key: text}
rest:
  tls: {secretName: rest-tls}
  users: {secretName: rest-logins}
  tokens: {secretName: rest-logins}
logging: {level: "info,mqferry.worker.kafka=debug", format: json}
resources:
  requests: {cpu: 1, memory: 1Gi}
  limits: {memory: 1Gi}
livenessProbe: {initialDelaySeconds: 60}
topologySpreadConstraints: [{topologyKey: pool, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]
nodeSelector: {pool: mq}
tolerations: [{key: dedicated, operator: Exists}]
schedulerName: default-scheduler
hostAliases: [{ip: 127.0.0.1, hostnames: [mq.example.com]}]
dnsPolicy: ClusterFirst
dnsConfig: {options: [{name: ndots, value: "3"}]}
podLabels: {team: payments}
podAnnotations: {example.com/owner: payments}
podSecurityContext: {fsGroup: null}
serviceAccount: {name: ferryman, annotations: {example.com/role: mq}}
service: {type: NodePort, labels: {team: payments}, annotations: {example.com/owner: payments}}
networkPolicy:
  restFrom: [{podSelector: {matchLabels: {team: payments}}}]
  egress: [{ports: [{port: 9092}, {port: 1414}]}]
serviceMonitor:
  enabled: true
  labels: {release: prometheus}
  endpoint:
    interval: 15s
    authorization: {credentials: {name: prometheus, key: token}}
    tlsConfig: {ca: {secret: {name: kafka-ca, key: ca.crt}}}
    relabelings: [{targetLabel: site, replacement: east}]
