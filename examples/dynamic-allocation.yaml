# Spark adds executors while tasks wait, and gives back those that are idle.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: elastic-pi
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  arguments: ["100"]
  dynamicAllocation:
    enabled: true
    minExecutors: 1
    maxExecutors: 3
  sparkConf:
    spark.dynamicAllocation.executorIdleTimeout: 30s
  driver:
    serviceAccount: spark
    coreRequest: 200m
  executor:
    coreRequest: 200m
