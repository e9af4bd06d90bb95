replicas: 1
bootstrapServers: 127.0.0.1:9093
tls:
  trustedCertificates: [{secretName: both-cas, pattern: "*.crt"}]
authentication:
  type: plain
  username: $$ferry
  passwordSecret: {secretName: ferry, password: password}
