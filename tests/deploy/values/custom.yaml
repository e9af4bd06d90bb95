replicas: 1
bootstrapServers: 127.0.0.1:9093
tls:
  trustedCertificates: [{secretName: kafka-ca, certificate: ca.crt}]
authentication:
  type: custom
  sasl: true
  config:
    sasl.mechanism: SCRAM-SHA-512
    sasl.jaas.config: |
      org.apache.kafka.common.security.scram.ScramLoginModule required
        username="\146erry" password="${dir:/mnt/login:password}";
config:
  config.providers: dir
  config.providers.dir.class: org.apache.kafka.common.config.provider.DirectoryConfigProvider
volumes: [{name: login, secret: {secretName: ferry}}]
volumeMounts: [{name: login, mountPath: /mnt/login}]
