# mqferry migrate --from-resource examples/kafka-connect.yaml
apiVersion: kafka.strimzi.io/v1
kind: KafkaConnect
metadata:
  name: payments
spec:
  image: registry.example.com/connect-with-mq:4
  replicas: 3
  bootstrapServers: kafka-bootstrap:9093
  groupId: payments
  configStorageTopic: payments-configs
  statusStorageTopic: payments-statuses
  offsetStorageTopic: payments-offsets
  tls:
    trustedCertificates:
      - secretName: kafka-ca
        certificate: ca.crt
  authentication:
    type: scram-sha-512
    username: payments
    passwordSecret:
      secretName: payments
      password: password
  config:
    value.converter: org.apache.kafka.connect.storage.StringConverter
    producer.max.request.size: 4194304
    config.providers: env
    config.providers.env.class: org.apache.kafka.common.config.provider.EnvVarConfigProvider
  jvmOptions:
    -Xmx: 2g
  template:
    pod:
      tolerations:
        - key: payments
          operator: Exists
    connectContainer:
      env:
        - name: MQ_PASSWORD
          valueFrom:
            secretKeyRef:
              name: mq
              key: password
