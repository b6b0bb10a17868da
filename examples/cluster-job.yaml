# A job whose driver is a pod, and whose executors run on the workers of cluster.yaml.
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: pi-on-small
spec:
  runtimeVersions:
    sparkVersion: "4.2.0"
  pyFiles: local:///opt/spark/examples/src/main/python/pi.py
  sparkConf:
    spark.kubernetes.container.image: apache/spark:4.2.0
    spark.kubernetes.driver.request.cores: 200m
    spark.master: spark://small-master-svc:7077
    spark.kubernetes.driver.master: spark://small-master-svc:7077
    spark.cores.max: "1"
    # The Apache API turns this on, and the cluster's master has no secret to check.
    spark.authenticate: "false"
