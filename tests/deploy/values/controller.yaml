bootstrapServers: 127.0.0.1:9092
minReadySeconds: 0
connectorResources: {enabled: true, cluster: payments}
kubernetesProviders:
  secrets: [mq-login]
