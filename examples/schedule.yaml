# Runs a job every night at 02:30, Paris time.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: nightly
spec:
  schedule: "30 2 * * *"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  successfulRunHistoryLimit: 3
  failedRunHistoryLimit: 3
  template:
    type: Python
    sparkVersion: "4.2.0"
    image: apache/spark:4.2.0
    mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
    driver:
      serviceAccount: spark
      coreRequest: 200m
    executor:
      instances: 1
      coreRequest: 200m
