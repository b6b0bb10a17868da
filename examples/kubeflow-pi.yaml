# Spark's own pi.py, in the Kubeflow API. The account comes from deploy/spark-account.yaml.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: pi
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  driver:
    serviceAccount: spark
    # Small enough for a laptop.
    coreRequest: 200m
  executor:
    instances: 1
    coreRequest: 200m
