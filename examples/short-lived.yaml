# A job that fails on purpose and is deleted as soon as it has ended. Only an archive can then say why.
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: prices
  labels:
    team: shop
spec:
  runtimeVersions:
    sparkVersion: "4.2.0"
  pyFiles: local:///code/prices.py
  configMapSpecs:
    - name: prices-code
      data:
        prices.py: |
          prices = {"tea": 3, "jam": 4}
          print(prices["coffee"])
  driverSpec:
    podTemplateSpec:
      spec:
        containers:
          - name: spark-kubernetes-driver
            volumeMounts:
              - {name: code, mountPath: /code}
        volumes:
          - name: code
            configMap: {name: prices-code}
  sparkConf:
    spark.kubernetes.container.image: apache/spark:{{SPARK_VERSION}}
    spark.kubernetes.authenticate.driver.serviceAccountName: spark
    spark.kubernetes.driver.request.cores: 200m
  applicationTolerations:
    ttlAfterStopMillis: 0
