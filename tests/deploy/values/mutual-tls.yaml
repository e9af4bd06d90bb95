replicas: 1
bootstrapServers: 127.0.0.1:9094
tls:
  trustedCertificates: [{secretName: kafka-ca, certificate: ca.crt}]
authentication:
  type: tls
  certificateAndKey: {secretName: ferry-tls, certificate: user.crt, key: user.key}
rest:
  tls: {secretName: rest-tls}
config:
  listeners.https.ssl.client.auth: required
  listeners.https.ssl.truststore.location: /opt/kafka/connect-certs/kafka-ca/ca.crt
