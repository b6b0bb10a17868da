# Runs a script every morning, and tells it which day it runs for.
apiVersion: v1
kind: ConfigMap
metadata:
  name: report
data:
  report.py: |
    import os
    import sys

    print("Reporting on", sys.argv[1], "as of", os.environ["FIRESTEEL_SCHEDULED_TIME"])
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: report
spec:
  schedule: "0 6 * * *"
  timeZone: Europe/Paris
  template:
    arguments: ["{{SCHEDULED_DATE}}"]
    type: Python
    sparkVersion: "4.2.0"
    image: apache/spark:4.2.0
    mainApplicationFile: local:///code/report.py
    driver:
      serviceAccount: spark
      coreRequest: 200m
      configMaps:
        - {name: report, path: /code}
    executor:
      instances: 1
      coreRequest: 200m
