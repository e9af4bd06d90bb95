# docs/kubernetes.md describes the chart. Where a value has the name of a field of Strimzi's KafkaConnect
# resource, it has that field's shape too.

# Names the objects. Default: the release's name, with -mqferry after it unless it has that already.
fullnameOverride: ""

# No image is published. Build deploy/Dockerfile, and push it to your registry.
image:
  repository: mqferry
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# An upgrade keeps the number that `kubectl scale` has set, unless it changes this value.
replicas: 3

# Required: host:port,host:port
bootstrapServers: ""
# Names the cluster among those that use one Kafka. Default: NAMESPACE-FULLNAME.
groupId: ""

# TLS to Kafka.
tls:
  # Trusted certificates turn it on too. Without any, the system's authorities are trusted.
  enabled: false
  # Each Secret is mounted at /opt/kafka/connect-certs/SECRET.
  # - {secretName: kafka-cluster-ca-cert, certificate: ca.crt}
  # - {secretName: other-authorities, pattern: "*.crt"}
  trustedCertificates: []

# The login to Kafka. One of:
#
#   type: tls
#   certificateAndKey: {secretName: ferry, certificate: user.crt, key: user.key}
#
#   type: scram-sha-512    # or scram-sha-256, or plain
#   username: ferry
#   passwordSecret: {secretName: ferry, password: password}
#
#   type: oauth
#   tokenEndpointUri: https://sso.example.com/token
#   clientId: ferry
#   clientSecret: {secretName: ferry, key: secret}
#   # Also: scope, audience, saslExtensions, tlsTrustedCertificates (as tls.trustedCertificates),
#   # refreshToken and accessToken (as clientSecret), accessTokenLocation, username with passwordSecret.
#
#   type: custom
#   sasl: true
#   config: {sasl.mechanism: ..., sasl.jaas.config: ...}
authentication: {}

# Worker settings (docs/worker.md). The chart refuses those that it sets itself: bootstrap.servers, group.id,
# listeners, data.dir, rest.advertised.host.name, cluster.seeds, cluster.listen, cluster.secret, and whatever
# follows from tls, authentication and rest. Unlike Strimzi, it sets no default converters.
config: {}

# Runs the KafkaConnector resources in the release's namespace that have the label strimzi.io/cluster, or
# eventstreams.ibm.com/cluster, with the value `cluster`.
connectorResources:
  enabled: false
  # Default: the full name.
  cluster: ""

# Declares io.strimzi.kafka.KubernetesSecretConfigProvider and KubernetesConfigMapConfigProvider under the
# aliases `secrets` and `configmaps`, unless `config` declares that class. The workers may then read the objects
# named here, in the release's namespace, and no others: ${secrets:NAMESPACE/NAME:KEY}.
kubernetesProviders:
  secrets: []
  configMaps: []

# Secrets and ConfigMaps to mount at /opt/kafka/external-configuration/NAME.
# - {name: mq, secret: {secretName: mq-login}}
externalConfiguration:
  volumes: []

# As in a pod. `env` can use $(POD_NAME) and $(POD_IP). Strimzi keeps such mounts under /mnt.
env: []
envFrom: []
volumes: []
volumeMounts: []

# The secret that lets a worker join. By default the chart makes one, and keeps it over upgrades. Name your own
# where the chart is rendered without access to the cluster, as by `helm template` and Argo CD.
clusterSecret:
  secretName: ""
  key: secret

# The REST API, on port 8083. It is open to whoever the network policy lets in, until a login is set.
rest:
  # A Secret with tls.crt and tls.key.
  tls:
    secretName: ""
  # Lines of user=password.
  users:
    secretName: ""
    key: users.properties
  # Lines of name=token.
  tokens:
    secretName: ""
    key: tokens.properties

logging:
  # As MQFERRY_LOG.
  level: info
  # text or json
  format: text

# Each worker's copy of the connectors' configs. It holds no messages.
persistence:
  size: 1Gi
  # Default: the cluster's.
  storageClass: ""

# Default: requests of 100m CPU and 384Mi, and no limits. A memory limit must be above memory.budget.bytes.
resources: {}

livenessProbe:
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 3
minReadySeconds: 5
# Raised to what a stop can take, which follows from task.shutdown.graceful.timeout.ms.
terminationGracePeriodSeconds: 30

# What the scheduler does if it cannot spread the workers evenly over zones: ScheduleAnyway or DoNotSchedule.
zoneSpreading: ScheduleAnyway
# In place of the chart's own for zones and nodes. One without a labelSelector counts this release's workers.
topologySpreadConstraints: []
affinity: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
schedulerName: ""
hostAliases: []
# Workers find each other through the cluster's DNS, so with None, dnsConfig must lead to it.
dnsPolicy: ""
dnsConfig: {}
podLabels: {}
podAnnotations: {}
tmpDirSizeLimit: 256Mi

# These meet the restricted Pod Security Standard. OpenShift assigns fsGroup itself, so set it to null there.
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccount:
  create: true
  # Default: the full name.
  name: ""
  annotations: {}

service:
  type: ClusterIP
  labels: {}
  annotations: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may reach the REST API, beside the workers. The default is every pod in the namespace.
  restFrom:
    - podSelector: {}
  # If set, the workers may reach only these, each other, and DNS.
  egress: []

# Needs the Prometheus operator.
serviceMonitor:
  enabled: false
  # The network policy lets this namespace reach the REST port, which serves the metrics.
  prometheusNamespace: monitoring
  labels: {}
  # Merged into the endpoint: interval, basicAuth, authorization, tlsConfig and so on.
  endpoint: {}
