apiVersion: v2
name: mqferry
description: Moves messages between IBM MQ and Apache Kafka, in place of Kafka Connect
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
