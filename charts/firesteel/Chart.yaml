apiVersion: v2
name: firesteel
description: Runs Apache Spark on Kubernetes, with no JVM and no webhook
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [spark, operator]
annotations:
  licenses: Apache-2.0
