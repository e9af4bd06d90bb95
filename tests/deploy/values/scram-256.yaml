replicas: 1
bootstrapServers: 127.0.0.1:9093
tls:
  trustedCertificates:
    - {secretName: old.ca, certificate: other.crt}
    - {secretName: kafka-ca, certificate: ca.crt}
authentication:
  type: scram-sha-256
  username: ferry
  passwordSecret: {secretName: ferry, password: password}
