replicas: 1
bootstrapServers: 127.0.0.1:9093
tls:
  trustedCertificates: [{secretName: kafka-ca, certificate: ca.crt}]
authentication:
  type: oauth
  accessToken: {secretName: ferry, key: token}
