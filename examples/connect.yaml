# A Spark Connect server. Clients reach it at sc://notebooks-server:15002.
apiVersion: sparkoperator.k8s.io/v1alpha1
kind: SparkConnect
metadata:
  name: notebooks
spec:
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  sparkConf:
    spark.kubernetes.executor.request.cores: 200m
  server:
    memory: 1g
    template:
      spec:
        # The server creates its executors, so it needs the same account as a driver.
        serviceAccountName: spark
  executor:
    instances: 1
    memory: 1g
