# A job that runs for some minutes, so that there is time to look at its UI with `firesteel open long-pi`.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: long-pi
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  arguments: ["2000"]
  driver:
    serviceAccount: spark
    coreRequest: 200m
  executor:
    instances: 1
    coreRequest: 200m
