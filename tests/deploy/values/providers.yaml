replicas: 1
bootstrapServers: 127.0.0.1:9092
kubernetesProviders:
  secrets: [mq-login]
  configMaps: [mq]
