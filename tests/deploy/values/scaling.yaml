bootstrapServers: 127.0.0.1:9093
tls:
  trustedCertificates: [{secretName: kafka-ca, certificate: ca.crt}]
authentication:
  type: scram-sha-512
  username: ferry
  passwordSecret: {secretName: ferry, password: password}
config:
  config.providers: dir
  config.providers.dir.class: org.apache.kafka.common.config.provider.DirectoryConfigProvider
  config.providers.dir.param.allowed.paths: /opt/kafka/external-configuration
  task.shutdown.graceful.timeout.ms: 3000
externalConfiguration:
  volumes: [{name: mq, secret: {secretName: mq-login}}]
minReadySeconds: 0
readinessProbe: {periodSeconds: 1}
