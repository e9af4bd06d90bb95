replicas: 1
bootstrapServers: 127.0.0.1:9093
tls:
  trustedCertificates: [{secretName: kafka-ca, certificate: ca.crt}]
authentication:
  type: oauth
  tokenEndpointUri: https://127.0.0.1:8443/token
  clientId: ferry
  clientSecret: {secretName: ferry, key: password}
  scope: kafka
  saslExtensions: {pool: 'a "quoted" one'}
  tlsTrustedCertificates: [{secretName: both-cas, pattern: "*.crt"}]
